import CSodium

/// Cutting, joining and spelling secrets without their leaving guarded memory.
extension Secret {
  package convenience init(joining parts: [Secret]) throws {
    try self.init(count: parts.reduce(0) { $0 + $1.count }) { memory in
      var offset = 0
      for part in parts {
        part.withUnsafeBytes {
          UnsafeMutableRawBufferPointer(rebasing: memory[offset...]).copyMemory(from: $0)
        }
        offset += part.count
      }
    }
  }

  /// The part of `range` that lies within the secret.
  package func slice(_ range: Range<Int>) throws -> Secret {
    try withUnsafeBytes {
      try Secret(bytes: UnsafeRawBufferPointer(rebasing: $0[range.clamped(to: 0..<count)]))
    }
  }

  /// Replaces each byte, and drops those for which `transform` gives nil.
  package func compactMap(_ transform: (UInt8) -> UInt8?) throws -> Secret {
    var length = 0
    let padded = try Secret(count: count) { output in
      withUnsafeBytes { input in
        for byte in input {
          guard let kept = transform(byte) else { continue }
          output[length] = kept
          length += 1
        }
      }
    }
    return try padded.slice(0..<length)
  }

  package func hexEncoded() throws -> Secret {
    let terminated = try Secret(count: count * 2 + 1) { output in
      withUnsafeBytes { input in
        output.start.withMemoryRebound(to: CChar.self, capacity: output.count) {
          _ = sodium_bin2hex($0, output.count, input.start, input.count)
        }
      }
    }
    return try terminated.slice(0..<count * 2)
  }

  /// Nil unless the whole secret is hexadecimal.
  package func hexDecoded() throws -> Secret? {
    try decoded { sodium_hex2bin($0.start, $0.count, $1, count, nil, &$2, nil) }
  }

  /// Nil unless the whole secret is standard base64 without padding.
  package func base64Decoded() throws -> Secret? {
    try decoded {
      sodium_base642bin(
        $0.start, $0.count, $1, count, nil, &$2, nil, sodium_base64_VARIANT_ORIGINAL_NO_PADDING)
    }
  }

  private func decoded(
    by decode: (UnsafeMutableRawBufferPointer, UnsafePointer<CChar>, inout Int) -> Int32
  ) throws -> Secret? {
    var length = 0
    var status: Int32 = -1
    let padded = try Secret(count: count) { output in
      status = withUnsafeBytes { text in
        UnsafeRawPointer(text.start).withMemoryRebound(to: CChar.self, capacity: count) {
          decode(output, $0, &length)
        }
      }
    }
    return status == 0 ? try padded.slice(0..<length) : nil
  }
}
