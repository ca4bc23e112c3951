import Primitives

/// Seals the wrapping key to this machine's TPM. The TPM itself checks the PIN, and counts wrong ones.
struct TPMMethod: WrappingKeyMethod {
  let kind: Slot.Kind = .tpm

  var mismatch: StoreError { TPM.anotherTPM }

  func makeKey(for slot: Slot, access: SlotAccess) throws -> (key: Secret, parameters: Bytes) {
    let key = try Secret.random(count: MasterKey.length)
    let authorization: Secret?
    do { authorization = try self.authorization(for: slot, access: access) } catch
      where error.has(.pinRequired)
    {
      throw StoreError(.invalidArgument, "The PIN is empty.", hint: "Choose one, or make the slot without.")
    }
    let sealed = try TPM(environment: access.environment).seal(key, authorization: authorization)
    var parameters = Bytes()
    parameters.append(counted: sealed.publicArea)
    parameters.append(counted: sealed.privateArea)
    return (key, parameters)
  }

  func recoverKey(from parameters: Bytes, for slot: Slot, access: SlotAccess) throws -> Secret {
    var reader = ByteReader(parameters)
    guard let publicArea = try? reader.counted(), let privateArea = try? reader.counted() else {
      throw KeyFileDefect.altered
    }
    let tpm = try TPM(environment: access.environment)
    // Loading comes first, so that no one is asked for a PIN that this TPM could not use.
    let object = try tpm.load(TPM.SealedObject(publicArea: publicArea, privateArea: privateArea))
    return try tpm.unseal(object, authorization: authorization(for: slot, access: access))
  }

  /// A TPM takes at most 32 bytes, and every byte of a longer PIN must count.
  private func authorization(for slot: Slot, access: SlotAccess) throws -> Secret? {
    guard slot.asksForSecret else { return nil }
    return try HKDF.derive(
      from: access.pin(), salt: access.storeID.bytes, info: Bytes("secstore/1/tpm-pin".utf8))
  }
}
