if(SCOPETAB_HAVE_PYTHON)
  scopetab_bench(python
    COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
            ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/scope_cost.py
    DEPENDS scopetab_product)
endif()
