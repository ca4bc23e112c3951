package enum RecordKey {
  /// The key as it is stored: checked, and in NFC. Errors do not quote a key that was refused.
  package static func normalized(_ key: String) throws -> String {
    guard !key.isEmpty else {
      throw StoreError(.invalidKey, "A key cannot be empty.", hint: "Give the record a key.")
    }
    return try normalizedPrefix(key)
  }

  /// A key that another store wrote, in a backup or a change set. Its spelling stays if it is NFC by any
  /// version of Unicode, so that two records never become one.
  package static func stored(_ key: String) throws -> String {
    let normal = try normalized(key)
    return key.hasRecentCharacters && key.nfcSpellings.contains(where: key.hasSameBytes) ? key : normal
  }

  /// What older Unicode tables made of the key, where that differs from `normalized`. The spelling given
  /// comes first, if it is one of them.
  static func earlierSpellings(of key: String) -> [String] {
    guard key.hasRecentCharacters else { return [] }
    let earlier = key.nfcSpellings.dropFirst()
    return earlier.filter(key.hasSameBytes) + earlier.filter { !key.hasSameBytes(as: $0) }
  }

  package static func normalizedPrefix(_ prefix: String) throws -> String {
    // Composing shrinks text to no less than a third, so this refuses a huge key without reading it.
    guard prefix.utf8.count <= 4 * Limits.keyBytes else { throw tooLong }
    if prefix.utf8.count <= Limits.keyBytes, isPrintableASCII(prefix) {
      return prefix
    }
    guard !prefix.unicodeScalars.contains(where: { $0.properties.generalCategory == .control }) else {
      throw StoreError(
        .invalidKey, "A key cannot hold a control character.", hint: "Remove tabs, line breaks and the like.")
    }
    let composed = prefix.nfc
    guard composed.utf8.count <= Limits.keyBytes else { throw tooLong }
    return composed
  }

  private static func isPrintableASCII(_ text: String) -> Bool {
    var text = text
    return text.withUTF8 { $0.allSatisfy { $0 >= 0x20 && $0 < 0x7F } }
  }

  private static let tooLong: StoreError = StoreError(
    .limitExceeded, "A key may have at most 1,024 bytes of UTF-8.", hint: "Use a shorter key.")
}
