cmake_minimum_required(VERSION 3.20)
project(ssl_bnp)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/AudioFrame.msg
  msg/Speaker.msg
  msg/SpeakerArray.msg
  msg/SpeakerPosition.msg
  msg/SpeakerPositionArray.msg
  msg/Turn.msg
  msg/TurnAudio.msg
  msg/Voice.msg
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)

# The message generator has already called ament_python_install_package for this name, and a second call
# collides with it. Our __init__.py is installed last, over its empty one.
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE PATTERN msg EXCLUDE)
# In the source tree this is a link, which would dangle here.
install(DIRECTORY msg DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/io)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

function(install_executable name module destination)
  configure_file(resource/executable.in executables/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/executables/${name} DESTINATION ${destination})
endfunction()

install_executable(ssl-bnp ssl_bnp.cli.main bin)
foreach(node capture demo localization replay simulator transcribe turn_to_speaker voices)
  install_executable(${node} ssl_bnp.nodes.${node} lib/${PROJECT_NAME})
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # From the build folder, where the source tree does not hide the generated messages.
  ament_add_pytest_test(nodes test/ros TIMEOUT 900 WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
