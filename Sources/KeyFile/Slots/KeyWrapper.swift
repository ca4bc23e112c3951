import FoundationEssentials
import Primitives

/// An embedder's own guard for a slot, such as a key management service or a smart card.
///
/// Add the slot with ``NewSlot/custom(_:)``, and open it by listing the wrapper in ``Credentials/wrappers``.
/// The calls may block. The wrapper never sees a master key.
public protocol KeyWrapper: Sendable {
  /// Names the slots that this wrapper opens: 1 to 64 of `a-z`, `0-9`, `.` and `-`, as in `com.example.kms`.
  var kind: String { get }

  /// Protects a random 32-byte key. The result, at most 8,000 bytes, is stored openly in the key file.
  func wrap(_ key: Secret) throws -> Data

  /// Gives back the key that ``wrap(_:)`` was given.
  func unwrap(_ wrapped: Data) throws -> Secret
}

struct CustomMethod: WrappingKeyMethod {
  private static let maximumLength: Int = 8000

  let wrapper: any KeyWrapper

  var kind: Slot.Kind { Slot.Kind(name: wrapper.kind) }

  var mismatch: StoreError { failure("gave back another key than it was given.") }

  func makeKey(for slot: Slot, access: SlotAccess) throws -> (key: Secret, parameters: Bytes) {
    guard kind.isWellFormed, !Slot.Kind.builtIn.contains(kind) else {
      throw StoreError(
        .invalidArgument, "A key wrapper's kind is 1 to 64 of a-z, 0-9, . and -, and not a built-in kind.",
        hint: "Use a name such as com.example.kms.")
    }
    let key = try Secret.random(count: MasterKey.length)
    let wrapped = try calling { try wrapper.wrap(key) }
    guard wrapped.count <= Self.maximumLength else {
      throw StoreError(
        .limitExceeded, "A wrapped key may have at most 8,000 bytes.",
        hint: "Store a reference to it instead.")
    }
    return (key, Bytes(wrapped))
  }

  func recoverKey(from parameters: Bytes, for slot: Slot, access: SlotAccess) throws -> Secret {
    try calling { try wrapper.unwrap(Data(parameters)) }
  }

  private func calling<Value>(_ call: () throws -> Value) throws -> Value {
    do { return try call() } catch {
      try Cancellation.check()
      throw failure("failed: \(String(describing: error).printable)", cause: error)
    }
  }

  private func failure(_ what: String, cause: (any Error)? = nil) -> StoreError {
    StoreError(
      .slotUnavailable, "The wrapper of the \(kind) slot \(what)",
      hint: "Check the service or device behind it, or use another slot.", underlyingError: cause)
  }
}
