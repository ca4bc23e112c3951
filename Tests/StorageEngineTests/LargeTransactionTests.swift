import DiskSimulator
import Foundation
import Primitives
import StorageEngine
import TestSupport
import Testing

/// Transactions that move their changes, and their lists of files, to the disk several times.
@Suite struct LargeTransactionTests {
  static let keys = (0..<400).map { "k\($0 * 151 % 400)" }

  func fill(_ transaction: WriteTransaction, with number: Int) throws {
    for key in Self.keys { try transaction.put(key, number) }
  }

  func entityFiles(in place: EnginePlace) throws -> Set<String> {
    Set(try FileManager.default.contentsOfDirectory(atPath: place.configuration.storePath))
  }

  @Test func itSeesItsLatestChangesInBothDirections() throws {
    try EnginePlace().use { database throws in
      try database.write { try fill($0, with: 0) }
      let kept = Self.keys.enumerated().filter { $0.offset % 3 != 0 }.map(\.element)
      try database.write { transaction in
        try fill(transaction, with: 1)
        for key in Self.keys where !kept.contains(key) { try transaction.delete(Address(.record, key: key)) }
        for key in kept { try transaction.put(key, 2) }
        let catalog = transaction.catalog
        #expect(try Self.keys.filter { try catalog.entity(at: Address(.record, key: $0)) != nil } == kept)
        #expect(try catalog.entities(of: .record).take().map(\.address.key) == kept.sorted())
        let backwards = try catalog.items(before: [Keyspace.record.number + 1]).take()
        #expect(backwards.map { Address(catalogKey: $0.key)?.key } == kept.sorted(by: >))
      }
      #expect(try database.numbers() == Dictionary(uniqueKeysWithValues: kept.map { ($0, 2) }))
      #expect(try database.verify().isClean)
    }
  }

  @Test func undoingItRemovesItsFilesAndNoOthers() throws {
    struct Stop: Error {}
    let place = try EnginePlace()
    try place.use { try $0.write { try fill($0, with: 0) } }
    let before = try entityFiles(in: place)
    try place.use { database throws in
      #expect(throws: Stop.self) {
        try database.write { transaction in
          try fill(transaction, with: 1)
          throw Stop()
        }
      }
      #expect(try entityFiles(in: place) == before)
      #expect(try database.verify().isClean)
    }
  }

  @Test func whatItReplacedStaysForAReaderAndThenGoes() throws {
    let place = try EnginePlace()
    try place.use { database throws in
      try database.write { try fill($0, with: 0) }
      let reader = try database.beginRead()
      try database.write { try fill($0, with: 1) }
      #expect(try database.verify(reader, progress: nil).damagedEntities.isEmpty)
    }
    #expect(try place.use { try $0.verify().isClean })
  }

  @Test func allItsFilesOutliveAPowerCut() throws {
    let place = try SimulatedPlace()
    let database = try place.open()
    try database.write { try fill($0, with: 7) }
    #expect(try place.afterPowerLoss().use { try $0.numbers().values.count { $0 == 7 } } == Self.keys.count)
  }
}
