import Primitives

/// How far a compressed file may expand. Real exports stay under 50 times their size, and a
/// decompression bomb comes near 1,000.
enum ExpansionLimit {
  private static let ratio: Int = 200
  /// Up to this size any ratio is harmless.
  private static let alwaysAllowed: Int = 32 << 20

  static func check(_ expanded: Int, from compressed: Int, of name: String, hint: String) throws {
    guard expanded > alwaysAllowed, expanded / ratio > compressed else { return }
    throw StoreError(
      .limitExceeded,
      "\(name) expands to more than \(alwaysAllowed >> 20) MiB and \(ratio) times its size, the limit.",
      hint: hint)
  }
}
