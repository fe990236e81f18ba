graphc_layer(emulator USES support)

# One register is read as several types. The other two flags change no value: they let the loops
# over a warp's lanes be vectorised.
target_compile_options(graphc_emulator PRIVATE -fno-strict-aliasing -fno-math-errno
                                               -fno-trapping-math)
