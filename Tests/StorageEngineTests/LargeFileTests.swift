import DiskSimulator
import Primitives
import StorageEngine
import TestSupport
import Testing

/// Files that are written in several pieces.
struct LargeFileTests {
  private let address = Address(.record, key: "large")
  private let document = Bytes("[\((0..<100_000).map(String.init).joined(separator: ","))]".utf8)

  private func stored(in database: Database) throws -> Bytes? {
    try database.read { reader in
      try reader.catalog.entity(at: address).map { Bytes(try reader.document(of: $0)) }
    }
  }

  /// The room ends in the first piece, between two, and in the last.
  @Test(arguments: [1, 32, 140]) func oneThatDoesNotFitLeavesNothing(freeBlocks: Int) throws {
    let place = try SimulatedPlace()
    let database = try place.open()
    defer { database.close() }
    place.disk.limitSpace(toBlocks: freeBlocks)
    #expect(failure { try database.write { try $0.write(document, to: address) } }?.code == .diskFull)
    #expect(try stored(in: database) == nil && database.verify().isClean)
    #expect(place.disk.state.cache.files(below: place.storePath).keys.allSatisfy { !$0.hasSuffix(".enc") })

    place.disk.limitSpace(toBlocks: nil)
    try database.write { try $0.write(document, to: address) }
    #expect(try place.afterPowerLoss().use(stored) == document)
  }

  @Test func oneThatIsWrittenOverASpareIsWhole() throws {
    var place = try EnginePlace()
    place.configuration.tuning = Tuning()
    try place.use { database in
      for version in [Bytes(document.reversed()), document.sorted(), document] {
        try database.write { try $0.write(version, to: address) }
      }
      #expect(try stored(in: database) == document)
    }
  }
}
