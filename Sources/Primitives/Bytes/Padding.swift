/// Hides the exact length of what is encrypted.
package enum Padding {
  private static let smallestSize: Int = 4096

  /// Padmé: only the top few bits of a length show, at a cost of at most 12%.
  package static func boxSize(forPlaintext count: Int) -> Int {
    let size = count + SealingKey.overhead
    guard size > smallestSize else { return smallestSize }
    let exponent = Int.bitWidth - 1 - size.leadingZeroBitCount
    let keptBits = Int.bitWidth - exponent.leadingZeroBitCount
    return size.roundedUp(to: 1 << (exponent - keptBits))
  }
}

extension Int {
  package func roundedUp(to multiple: Int) -> Int { (self + multiple - 1) / multiple * multiple }
}
