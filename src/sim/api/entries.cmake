# What the write-entries.cmake scripts share.

# For each function NAME that a source in `folder` defines at the start of a line, with a name that
# matches `name_pattern`, sets returns_NAME to its result type.
function(find_bodies folder name_pattern)
  set(pattern "\n([A-Za-z_]+) (${name_pattern})\\(")
  file(GLOB sources "${folder}/*.cpp")
  foreach(source IN LISTS sources)
    file(READ "${source}" text)
    string(REGEX MATCHALL "${pattern}" definitions "${text}")
    foreach(definition IN LISTS definitions)
      string(REGEX MATCH "${pattern}" _ "${definition}")
      set(returns_${CMAKE_MATCH_2} ${CMAKE_MATCH_1} PARENT_SCOPE)
    endforeach()
  endforeach()
endfunction()

# For the parameters "int a, char* b", sets `arguments` to "a, b" and `logged` to ", a, b".
function(name_arguments parameters)
  string(REGEX MATCHALL "[A-Za-z0-9_]+[ \n]*," names "${parameters},")
  list(TRANSFORM names REPLACE "[ \n]*," "")
  list(REMOVE_ITEM names void)
  list(JOIN names ", " joined)
  set(arguments "${joined}" PARENT_SCOPE)
  list(TRANSFORM names PREPEND ", ")
  list(JOIN names "" joined)
  set(logged "${joined}" PARENT_SCOPE)
endfunction()

# Appends to `code` a function that gives the enumerators of `header` that match `name_pattern`.
function(add_name_table function header name_pattern)
  file(READ "${header}" text)
  string(REGEX MATCHALL "\n +${name_pattern} *=" rows "${text}")
  list(TRANSFORM rows REPLACE "\n +([A-Za-z0-9_]+) *=" "{\"\\1\", \\1},\n")
  list(JOIN rows "" rows)
  string(APPEND code "\nstd::span<const NamedValue> ${function}() {\n"
    "  static constexpr NamedValue names[] = {\n${rows}};\n  return names;\n}\n")
  set(code "${code}" PARENT_SCOPE)
endfunction()

# Writes `code` to OUTPUT, in the namespace of the folder `library`.
function(write_entries library)
  file(WRITE "${OUTPUT}" "#include \"sim/api/${library}/entry.hpp\"\n\n"
    "namespace cujit::sim::${library} {\n\n${code}\n}\n")
endfunction()
