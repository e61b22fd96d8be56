# The HTML report's page goes into the library. Its scripts share one scope, in this order.
set(html_styles theme.css layout.css grid.css charts.css summary.css)
set(html_scripts dom.js format.js forest.js data.js scroller.js histogram.js details.js outline.js
                 grid.js frames.js flame.js steps.js strip.js summary.js app.js)

set(html_inputs page.html embed.cmake ${html_styles} ${html_scripts})
list(TRANSFORM html_inputs PREPEND ${CMAKE_CURRENT_LIST_DIR}/page/)
list(JOIN html_styles , html_styles)
list(JOIN html_scripts , html_scripts)
set(html_page ${CMAKE_CURRENT_BINARY_DIR}/html_page.c)
add_custom_command(OUTPUT ${html_page}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${html_page} -DSTYLES=${html_styles} -DSCRIPTS=${html_scripts}
          -P ${CMAKE_CURRENT_LIST_DIR}/page/embed.cmake
  DEPENDS ${html_inputs} COMMENT "Embedding the HTML report's page" VERBATIM)
target_sources(scopetab_objects PRIVATE ${html_page})
