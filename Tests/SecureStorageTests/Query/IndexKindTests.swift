import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

/// Compound and word indexes together with the store's other features.
@Suite struct IndexKindTests {
  static let indexes = [
    Index("slot", fields: ["room", "day"], isUnique: true), Index("words", wordsOf: "note"),
  ]

  let place: ScratchStore
  let owner = UUID()

  init() throws {
    place = try ScratchStore(tuning: .tiny)
    try place.use { store in
      for records in [store.access, store.records(ownedBy: owner).access] {
        try records.transaction { transaction in
          for day in 0..<6 {
            try transaction.saveJSON(
              Data(#"{"room":"a","day":\#(day),"note":"Visit n\#(day)"}"#.utf8), forKey: "k\(day)")
          }
        }
      }
      for index in Self.indexes { try store.addIndex(index) }
    }
  }

  private func entries(in store: SecureStore) throws -> [Item] {
    try store.snapshot { try $0.catalog().items(withPrefix: [Keyspaces.index.number]).take() }
  }

  @Test(
    arguments: [
      (#"{"room":"a","day":1.0}"#, .uniqueViolation), (#"{"room":["b","a"],"day":[9,2]}"#, .uniqueViolation),
      (#"{"room":"a","day":"1"}"#, nil), (#"{"room":"b","day":1}"#, nil), (#"{"room":"a"}"#, nil),
      (#"{"room":\#(Array(0..<40)),"day":\#(Array(0..<40))}"#, .limitExceeded),
    ] as [(String, StoreError.Code?)])
  func onlyTheSameValueInEveryFieldClashes(json: String, code: StoreError.Code?) throws {
    try place.use { store in
      try store.saveJSON(Data(#"{"room":"a","day":null}"#.utf8), forKey: "null")
      #expect(failure { try store.saveJSON(Data(json.utf8), forKey: "new") }?.code == code)
      #expect(try store.verify().problems == [])
    }
  }

  @Test func aRecordWithTooManyCombinationsIsStillFound() throws {
    let store = try SecureStore.holding(
      ["many": #"{"a":\#(Array(0..<40)),"b":\#(Array(0..<40))}"#, "one": #"{"a":7,"b":8}"#],
      indexes: [Index("ab", fields: ["a", "b"])])
    #expect(try entries(in: store).count == 2)
    let query = Query(where: [Filter("a", .equal, 7)], order: [.descending("b")], limit: 1)
    #expect(try store.find(query).map(\.key) == ["many"])
  }

  @Test func eachOwnerFindsOnlyTheirOwnAndErasureLeavesNoEntry() throws {
    try place.use { store in
      let (own, before) = (store.records(ownedBy: owner), try entries(in: store).count)
      try own.erase(keys: ["k5"])
      #expect(try entries(in: store).count == before - 3)
      let latest = Query(where: [Filter("room", .equal, "a")], order: [.descending("day")], limit: 1)
      #expect(try [store.find(latest), own.find(latest)].map { $0.map(\.key) } == [["k5"], ["k4"]])
      #expect(try own.count(where: [Filter("note", matches: "n5")]) == 0)
    }
  }

  @Test func rotationARebuildAndARestoreGiveTheSameEntries() throws {
    let (restored, passphrase, file) = (
      try ScratchStore(), try Secret("a few words"), place.scratch["backup.age"]
    )
    let intact = try place.use { store in
      let intact = try entries(in: store)
      try store.rotate()
      _ = try store.backup(to: .file(file), for: BackupProtection(.passphrase(passphrase, workFactor: 4)))
      return intact
    }
    #expect(intact.count == 36)
    try FileManager.default.removeItem(at: place.directory.appending(path: "catalog"))
    try SecureStore.repair(
      at: place.directory, keyFile: place.keyFile, plan: RepairPlan(rebuildsCatalog: true))
    try SecureStore.restore(
      from: .file(file), secret: .passphrase(passphrase), to: restored.directory, keyFile: restored.keyFile
    )
    .store.close()
    for copy in [place, restored] {
      try copy.use { store throws in
        #expect(try entries(in: store) == intact)
        #expect(try store.indexes() == Self.indexes)
        #expect(try store.verify().problems == [])
      }
    }
  }

  @Test func verifyFindsAWrongCopyOfAValue() throws {
    try place.use { store in
      let item = try #require(try entries(in: store).first)
      try store.opened().database.write { try $0.setValue(item.value.dropLast() + [0x39], for: item.key) }
      #expect(try store.verify().problems.contains { $0.error.code == .indexDamaged })
    }
  }
}
