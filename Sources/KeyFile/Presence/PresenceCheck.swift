import FoundationEssentials
import Primitives

/// A check that the right person is at the machine, such as a fingerprint. Its calls may block.
///
/// It is policy, not cryptography: no key depends on it.
public protocol PresenceCheck: Sendable {
  /// An opaque value that changes when the enrolled fingers, or the like, change. It asks no question.
  ///
  /// - Throws: If the check cannot be made now: there is no reader, or nothing is enrolled.
  func enrolment() throws -> Data

  /// Asks the person to show that they are there. `reason` completes "… to", as in "unlock the store".
  ///
  /// - Returns: True for a match, which alone passes; false for anything else that the person did.
  /// - Throws: If the check could not be made.
  func verify(reason: String) throws -> Bool
}

extension PresenceCheck {
  /// Whether the check can be made now.
  public var isAvailable: Bool { (try? enrolment()) != nil }
}

extension StoreError.Code {
  /// A presence check is needed and cannot be made.
  public static let presenceUnavailable: Self = Self("presence_unavailable", .key)
  /// A slot's presence check found no match.
  public static let presenceRefused: Self = Self("presence_refused", .key)
}
