// The layout of zlib's z_stream, which is the same in every libz.so.1. zlib is loaded at run time, so a
// build needs neither its headers nor the library. inflateInit2_ checks the size.
typedef struct {
  const void *input;
  unsigned inputCount;
  unsigned long inputTotal;
  void *output;
  unsigned outputCount;
  unsigned long outputTotal;
  const char *message;
  void *state, *allocate, *release, *context;
  int dataType;
  unsigned long checksum, reserved;
} ZlibStream;
