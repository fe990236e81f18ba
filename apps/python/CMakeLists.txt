# Part of the build only when pip makes the wheel; pyproject.toml has the settings.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE graphc_capi graphc_check)
# Paddle and PyTorch bring their own copies of some of these libraries.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS _native DESTINATION graphc COMPONENT python)
install(TARGETS graphc DESTINATION graphc/bin COMPONENT python)
install(PROGRAMS launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME graphc COMPONENT python)
