# Builds a page into a target, as the arrays NAME_head and NAME_tail. Its scripts share one scope:
# those that all pages have, then the ones given, in order.
function(scopetab_html_page target name)
  set(styles theme.css layout.css grid.css charts.css summary.css timeline.css)
  set(scripts dom.js format.js forest.js data.js scroller.js histogram.js details.js outline.js
              grid.js frames.js flame.js cards.js app.js ${ARGN})
  set(inputs page.html embed.cmake ${styles} ${scripts})
  list(TRANSFORM inputs PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page/)
  list(JOIN styles , styles)
  list(JOIN scripts , scripts)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${source} -DNAME=${name} -DSTYLES=${styles}
            -DSCRIPTS=${scripts} -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page/embed.cmake
    DEPENDS ${inputs} COMMENT "Embedding ${name}" VERBATIM)
  target_sources(${target} PRIVATE ${source})
endfunction()

scopetab_html_page(scopetab_objects html_page findings.js steps.js strip.js modules.js roofline.js
                   memory.js events.js painter.js timeline.js summary.js report.js)
if(TARGET scopetab_tool)
  scopetab_html_page(scopetab_tool html_diff diff.js)
endif()
