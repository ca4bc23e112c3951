import Formats
import Primitives

/// A key that a layer keeps in the store.
///
/// Verifying and rotating read entities into ordinary memory, so inside its entity a secret is encrypted once
/// more, and is only ever opened into protected memory. Listing it in `Layers` lets rotation encrypt it again,
/// `verify` check it, and keeps the master key that it needs from being forgotten.
package struct SealedSecret: Sendable {
  let address: Address
  private let purpose: String

  /// `purpose` goes into the derivation of the inner key, and is part of the format.
  package init(at address: Address, purpose: String) {
    self.address = address
    self.purpose = purpose
  }

  /// Nil if there is none.
  package func read(from reader: some EntityReader, in database: Database) throws -> Secret? {
    guard let (entity, generation, box) = try stored(in: reader, kinds: database.handle.kinds) else {
      return nil
    }
    do {
      if let secret = try key(generation, in: database.handle).openSecret(box, associatedData: []) {
        return secret
      }
    } catch  where error.has(.keyMissing) {}
    throw StoreError.damaged(entity, "holds a secret that no master key opens", kinds: database.handle.kinds)
  }

  package func write(_ secret: Secret, in transaction: WriteTransaction) throws {
    let generation = transaction.totals.generation
    let box = try key(generation, in: transaction.handle).seal(secret, associatedData: [])
    let fields: JSONFields = ["generation": generation, "sealed": box.hex]
    try transaction.write(fields.jsonBytes, to: address)
  }

  /// The generation of the master key that it needs; nil if there is no such secret.
  func generation(in reader: some EntityReader, kinds: EntityKinds) throws -> UInt32? {
    try stored(in: reader, kinds: kinds)?.generation
  }

  private func stored(in reader: some EntityReader, kinds: EntityKinds) throws -> (
    entity: Entity, generation: UInt32, box: Bytes
  )? {
    guard let entity = try reader.catalog.entity(at: address) else { return nil }
    let fields = JSONValue(trusted: Bytes(try reader.document(of: entity)))
    guard let generation = fields["generation"]?.integer.flatMap(UInt32.init(exactly:)),
      let box = fields["sealed"]?.string.flatMap(Bytes.init(hex:))
    else { throw StoreError.damaged(entity, "holds no key", kinds: kinds) }
    return (entity, generation, box)
  }

  private func key(_ generation: UInt32, in handle: Handle) throws -> SealingKey {
    try handle.keys.master(generation).sealingKey(salt: handle.layout.idBytes, info: purpose)
  }
}
