cmake_minimum_required(VERSION 3.20)
project(lego_sorter C CXX)

include(cmake/interfaces.cmake)
generate_interfaces(action_msgs geometry_msgs sensor_msgs std_msgs)

# rosidl has already called ament_python_install_package(lego_sorter), and a second call
# is an error. Merge our modules into that package, after it, so that our __init__.py wins.
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
  PATTERN "__pycache__" EXCLUDE PATTERN "*.so" EXCLUDE
  REGEX "/${PROJECT_NAME}/(msg|srv|action)$" EXCLUDE)
install(DIRECTORY config launch sim DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE)

# One script serves as the command and as every node: it starts what it is named after.
foreach(name lego-sorter simulator feature_extractor clusterer planner console)
  install(PROGRAMS scripts/run DESTINATION lib/${PROJECT_NAME} RENAME ${name})
endforeach()

ament_package()
