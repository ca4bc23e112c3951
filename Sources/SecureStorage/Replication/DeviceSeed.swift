import Formats
import Foundation

// The seed is the secret that a device's sync keys derive from. Verifying and rotating read entities into
// ordinary memory, so inside its entity it is sealed once more, and only ever opened into guarded memory.

private let seedAddress: Address = Address(.sync, key: "seed")

extension Engine {
  /// The seed must have been committed.
  package func deviceSeed(in catalog: Catalog) throws -> Secret? {
    guard let entity = try catalog.entity(at: seedAddress) else { return nil }
    let fields = JSONValue(trusted: Bytes(try heldDocument(of: entity)))
    guard let generation = fields["generation"]?.integer.flatMap(UInt32.init(exactly:)),
      let box = fields["sealed"]?.string.flatMap(Bytes.init(hex:)),
      let seed = try seedKey(generation).openSecret(box, associatedData: [])
    else { throw StoreError.damaged(entity, "holds no key") }
    return seed
  }

  fileprivate func seedKey(_ generation: UInt32) throws -> SealingKey {
    try keys.master(generation).sealingKey(salt: layout.idBytes, info: "secstore/1/sync/seed")
  }
}

extension Workspace {
  package func setDeviceSeed(_ seed: Secret) throws {
    let box = try engine.seedKey(totals.generation).seal(seed, associatedData: [])
    try write(Bytes(#"{"generation":\#(totals.generation),"sealed":"\#(box.hex)"}"#.utf8), to: seedAddress)
  }

  /// The last step of a rotation, after which the older master keys may be forgotten.
  func resealDeviceSeed() throws {
    if let seed = try engine.deviceSeed(in: catalog) { try setDeviceSeed(seed) }
  }
}
