import Primitives

/// A slot, with what its method needs to get the private half back.
struct StoredSlot: Sendable {
  static let idLength: Int = 4
  private static let maximumWrappedLength: Int = 8192
  private static let boxLength: Int = BoxKeyPair.keyLength + SealingKey.overhead

  private static let asksForSecretFlag: UInt8 = 1
  private static let requiresPresenceFlag: UInt8 = 2

  let slot: Slot
  /// The private half as the slot's method wrapped it. For a `file` slot, the private half itself.
  let wrapped: Secret

  init(slot: Slot, wrapped: Secret) {
    self.slot = slot
    self.wrapped = wrapped
  }

  init(from reader: inout SecretReader) throws {
    let id = try reader.bytes(Self.idLength).hex
    let kind = Slot.Kind(name: String(decoding: try reader.bytes(reader.length()), as: UTF8.self))
    let createdAt = try reader.time()
    let flags = try reader.integer(UInt8.self)
    let length = try reader.length()
    guard kind.isWellFormed, length <= Self.maximumWrappedLength else { throw KeyFileDefect.altered }
    guard flags & ~(Self.asksForSecretFlag | Self.requiresPresenceFlag) == 0 else {
      throw KeyFileDefect.laterFormat
    }
    slot = Slot(
      id: id, kind: kind, createdAt: createdAt, asksForSecret: flags & Self.asksForSecretFlag != 0,
      requiresPresence: flags & Self.requiresPresenceFlag != 0)
    wrapped = try reader.secret(length)
    if kind == .file && length != BoxKeyPair.keyLength { throw KeyFileDefect.altered }
    if kind != .file && length < Self.boxLength { throw KeyFileDefect.altered }
    if kind == .passphrase { _ = try PassphraseMethod.decode(parametersAndBox.parameters) }
  }

  /// The two parts of `wrapped`. Never for a `file` slot, whose bytes must stay in protected memory.
  var parametersAndBox: (parameters: Bytes, box: Bytes) {
    wrapped.withUnsafeBytes { (Bytes($0.dropLast(Self.boxLength)), Bytes($0.suffix(Self.boxLength))) }
  }

  func encoded() throws -> Secret {
    var fields = Bytes(hex: slot.id) ?? []
    fields.append(counted: Bytes(slot.kind.name.utf8))
    fields.append(integer: slot.createdAt.milliseconds)
    fields.append(
      (slot.asksForSecret ? Self.asksForSecretFlag : 0)
        | (slot.requiresPresence ? Self.requiresPresenceFlag : 0))
    fields.append(integer: UInt32(clamping: wrapped.count))
    return try Secret(joining: [Secret(bytes: fields), wrapped])
  }
}
