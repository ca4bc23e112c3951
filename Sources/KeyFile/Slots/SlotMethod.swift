import Foundation
import Primitives

/// One way to guard a slot's private half.
protocol SlotMethod: Sendable {
  var kind: Slot.Kind { get }

  /// What the key file stores in place of the private half.
  func wrap(_ privateHalf: Secret, for slot: Slot, access: SlotAccess) throws -> Secret
  func unwrap(_ stored: StoredSlot, access: SlotAccess) throws -> Secret
}

struct FileMethod: SlotMethod {
  let kind: Slot.Kind = .file

  func wrap(_ privateHalf: Secret, for slot: Slot, access: SlotAccess) -> Secret { privateHalf }
  func unwrap(_ stored: StoredSlot, access: SlotAccess) -> Secret { stored.wrapped }
}
