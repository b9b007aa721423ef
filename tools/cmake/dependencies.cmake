# The core library's dependencies.
find_package(hwy CONFIG REQUIRED)
find_package(flatbuffers CONFIG REQUIRED NAMES flatbuffers FlatBuffers)
if(WINNOW_WITH_TBB)
  find_package(TBB CONFIG REQUIRED COMPONENTS tbb)
endif()
