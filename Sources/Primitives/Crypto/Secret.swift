import CSodium
import FoundationEssentials

/// A passphrase, password or key in guarded memory. It cannot be printed or encoded, and it is wiped
/// when the last reference to it goes.
public final class Secret: @unchecked Sendable, CustomStringConvertible, CustomReflectable {
  /// The most bytes that a passphrase or password may have.
  public static let maximumLength: Int = 1024

  private let memory: UnsafeMutableRawBufferPointer

  /// Lets `fill` write the secret in place, so that it never lies in ordinary memory.
  package init(count: Int, fill: (UnsafeMutableRawBufferPointer) throws -> Void) throws {
    memory = try GuardedMemory.shared.allocate(count)
    try Sodium.scrubbing { try fill(memory) }
  }

  /// Copies bytes into guarded memory. Wiping the original is up to the caller.
  public convenience init(bytes: some ContiguousBytes) throws {
    try self.init(count: bytes.withUnsafeBytes { $0.count }) { memory in
      bytes.withUnsafeBytes { memory.copyMemory(from: $0) }
    }
  }

  /// Copies text as UTF-8. A `String` cannot be wiped, so prefer ``init(bytes:)`` where there is a choice.
  public convenience init(_ text: String) throws {
    try self.init(count: text.utf8.count) { $0.copyBytes(from: text.utf8) }
  }

  deinit { GuardedMemory.shared.release(memory) }

  package static func random(count: Int) throws -> Secret { try Secret(count: count, fill: Random.fill) }

  /// The length in bytes.
  public var count: Int { memory.count }

  /// Lends the bytes to `body`, which must not keep the pointer.
  public func withUnsafeBytes<Result>(_ body: (UnsafeRawBufferPointer) throws -> Result) rethrows -> Result {
    defer { withExtendedLifetime(self) {} }
    return try Sodium.scrubbing { try body(UnsafeRawBufferPointer(memory)) }
  }

  /// Compares in constant time, but for the length.
  public func matches(_ other: Secret) -> Bool {
    withUnsafeBytes { mine in other.withUnsafeBytes { constantTimeEqual(mine, $0) } }
  }

  /// The secret in NFKC, so that every way of typing it gives the same bytes. Only text that is not
  /// ASCII passes through a `String`; bytes that are not UTF-8 stay as they are.
  package func normalized() throws -> Secret {
    guard count <= Self.maximumLength else {
      throw StoreError(
        .limitExceeded, "A passphrase or password may have at most 1,024 bytes.", hint: "Use a shorter one.")
    }
    return try nonASCIIText.map { try Secret($0.nfkc) } ?? self
  }

  /// What to try against a stored secret: `normalized()`, then what other Unicode tables made of it.
  package func normalizedSpellings() throws -> [Secret] {
    try [normalized()] + (nonASCIIText?.nfkcSpellings.dropFirst().map { try Secret($0) } ?? [])
  }

  /// Nil for ASCII and for what is not UTF-8: those have one spelling, and stay in guarded memory.
  package var nonASCIIText: String? {
    withUnsafeBytes { bytes in
      bytes.allSatisfy { $0 < 0x80 } ? nil : String(validating: bytes, as: UTF8.self)
    }
  }

  /// Always `[REDACTED]`.
  public var description: String { "[REDACTED]" }
  /// Shows nothing, so that `dump` cannot reveal the secret.
  public var customMirror: Mirror { Mirror(self, children: []) }
}

package func constantTimeEqual(_ left: UnsafeRawBufferPointer, _ right: UnsafeRawBufferPointer) -> Bool {
  left.count == right.count && sodium_memcmp(left.start, right.start, left.count) == 0
}
