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

/// A method that supplies a 256-bit wrapping key, under which the private half is sealed. What protects the
/// slot thus never sees the private half, and is of no use without the key file.
protocol WrappingKeyMethod: SlotMethod {
  /// For when the key that came back does not open the private half.
  var mismatch: StoreError { get }

  /// A new key, and what it takes to get that key again. The parameters are not secret.
  func makeKey(for slot: Slot, access: SlotAccess) throws -> (key: Secret, parameters: Bytes)
  func recoverKey(from parameters: Bytes, for slot: Slot, access: SlotAccess) throws -> Secret
}

extension WrappingKeyMethod {
  func wrap(_ privateHalf: Secret, for slot: Slot, access: SlotAccess) throws -> Secret {
    let (key, parameters) = try makeKey(for: slot, access: access)
    return try Secret(bytes: parameters + SealingKey(key).seal(privateHalf, associatedData: []))
  }

  func unwrap(_ stored: StoredSlot, access: SlotAccess) throws -> Secret {
    let (parameters, box) = stored.parametersAndBox
    let key = try recoverKey(from: parameters, for: stored.slot, access: access)
    guard key.count == MasterKey.length,
      let privateHalf = try SealingKey(key).openSecret(box, associatedData: [])
    else { throw mismatch }
    return privateHalf
  }
}
