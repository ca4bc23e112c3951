import Primitives

/// Derives the wrapping key from a recovery code, which is given as a passphrase is. The code is random, so it
/// needs no stretching.
struct RecoveryMethod: WrappingKeyMethod {
  let kind: Slot.Kind = .recovery

  var mismatch: StoreError { PassphraseMethod(cost: .standard).mismatch }

  func makeKey(for slot: Slot, access: SlotAccess) throws -> (key: Secret, parameters: Bytes) {
    let salt = Random.bytes(16)
    return (try recoverKey(from: salt, for: slot, access: access), salt)
  }

  func recoverKey(from parameters: Bytes, for slot: Slot, access: SlotAccess) throws -> Secret {
    guard let code = try RecoveryCode.normalized(access.passphrase()) else { throw mismatch }
    return try HKDF.derive(from: code, salt: parameters, info: Bytes("secstore/1/slot/recovery".utf8))
  }
}
