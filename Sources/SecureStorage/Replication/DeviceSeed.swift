import Formats
import Foundation

/// The secret that a device's sync keys derive from.
///
/// Verifying and rotating read entities into ordinary memory, so inside its entity the seed is sealed once
/// more, and that box is only ever opened into guarded memory.
extension Workspace {
  private static let seedAddress: Address = Address(.sync, key: "seed")

  package func deviceSeed() throws -> Secret? {
    guard let entity = try catalog.entity(at: Self.seedAddress) else { return nil }
    let fields = JSONValue(trusted: Bytes(try document(of: entity)))
    guard let generation = fields["generation"]?.integer.flatMap(UInt32.init(exactly:)),
      let box = fields["sealed"]?.string.flatMap(Bytes.init(hex:)),
      let seed = try seedKey(generation).openSecret(box, associatedData: [])
    else { throw StoreError.damaged(entity, "holds no key") }
    return seed
  }

  package func setDeviceSeed(_ seed: Secret) throws {
    let box = try seedKey(totals.generation).seal(seed, associatedData: [])
    try write(
      Bytes(#"{"generation":\#(totals.generation),"sealed":"\#(box.hex)"}"#.utf8), to: Self.seedAddress)
  }

  /// The last step of a rotation, after which the older master keys may be forgotten.
  func resealDeviceSeed() throws { if let seed = try deviceSeed() { try setDeviceSeed(seed) } }

  private func seedKey(_ generation: UInt32) throws -> SealingKey {
    try engine.keys.master(generation).sealingKey(salt: engine.layout.idBytes, info: "secstore/1/sync/seed")
  }
}
