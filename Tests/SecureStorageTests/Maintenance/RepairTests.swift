import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct RepairTests {
  let place: ScratchStore
  let owner = UUID()
  let files = FileManager.default

  init() throws {
    place = try ScratchStore(tuning: .tiny)
    try place.use { [owner] store in
      try store.transaction { tx in for index in 10..<30 { try tx.save(index, forKey: "k\(index)") } }
      try store.records(ownedBy: owner).saveJSON(Data(" {\"a\": \"}\"}\n".utf8), forKey: "own")
    }
  }

  @discardableResult func repair(_ plan: RepairPlan) throws -> RepairReport {
    try SecureStore.repair(at: place.directory, keyFile: place.keyFile, plan: plan)
  }

  func diagnose() throws -> Diagnosis {
    try SecureStore.diagnose(at: place.directory, keyFile: place.keyFile)
  }

  func values() throws -> [Int] {
    try place.use { store in try store.keys().compactMap { try store.load(Int.self, forKey: $0) } }
  }

  @Test func verifyListsEveryProblemAndDroppingMovesFilesAside() throws {
    let altered = try place.file(of: "k11")
    try ScratchStore.flip(altered)
    let content = try Data(contentsOf: altered)
    try files.removeItem(at: place.file(of: "k25"))
    let before = try place.scratch.contents()
    let diagnosis = try diagnose()
    #expect(diagnosis.plan == RepairPlan(drops: ["k11", "k25"]))
    #expect(failure { try repair(RepairPlan(drops: ["k11", "k12"])) }?.key == "k12")
    #expect(try place.scratch.contents() == before)

    let report = try repair(diagnosis.plan)
    #expect(
      try report.setAside.map { try Data(contentsOf: place.directory.appending(path: $0)) } == [content])
    #expect(try values() == (10..<30).filter { $0 != 11 && $0 != 25 })
    #expect(try place.use { try $0.verify() }.strays == report.setAside)
  }

  @Test(arguments: ["catalog", "catalog/head", "catalog/journal", "store.json"])
  func rebuildingRecoversEveryRecordFromTheFiles(lost: String) throws {
    let deletedRevision = try place.use { store in
      defer { _ = try? store.delete(forKey: "gone") }
      return try store.save(0, forKey: "gone")
    }
    try files.removeItem(at: place.directory.appending(path: lost))
    #expect(failure { try place.open() }?.code == .catalogDamaged)
    #expect(try diagnose().plan == RepairPlan(rebuildsCatalog: true))
    let report = try repair(RepairPlan(rebuildsCatalog: true))
    #expect(report.recordCount == 21 && !report.caveats.isEmpty)
    #expect(try values() == Array(10..<30))
    try place.use { store throws in
      #expect(try store.records(ownedBy: owner).loadJSON(forKey: "own") == Data(" {\"a\": \"}\"}\n".utf8))
      #expect(try store.save(1, forKey: "gone") > deletedRevision)
      #expect(try store.verify().problems == [])
    }
  }

  @Test func rebuildingPrefersTheNewerVersionAndSetsDamageAside() throws {
    let old = try place.file(of: "k10")
    let oldContent = try Data(contentsOf: old)
    try place.use { try $0.save(99, forKey: "k10") }
    try oldContent.write(to: old)
    try ScratchStore.flip(place.file(of: "k29"))
    try files.removeItem(at: place.directory.appending(path: "catalog"))
    #expect(try repair(RepairPlan(rebuildsCatalog: true)).setAside.count == 2)
    #expect(try values() == [99] + Array(11..<29))
  }

  @Test func rebuildingTakesWhatOnlyTheJournalHolds() throws {
    let store = try place.open()
    try store.save(30, forKey: "k30")
    try store.delete(forKey: "k10")
    let newest = try store.inspect(key: "k30").file
    try files.copyItem(at: place.directory, to: place.scratch["crashed"])
    try store.close()
    try files.removeItem(at: place.directory)
    try files.moveItem(at: place.scratch["crashed"], to: place.directory)
    try files.removeItem(at: place.directory.appending(path: newest))
    try repair(RepairPlan(rebuildsCatalog: true))
    #expect(try values() == Array(11...30))
    #expect(try place.use { try $0.verify() }.problems == [])
  }

  @Test(arguments: [[], ["catalog"], ["catalog", "store.json"]])
  func aWrongKeyRepairsNothing(lost: [String]) throws {
    let other = try ScratchStore()
    try other.use { _ in }
    for name in lost { try files.removeItem(at: place.directory.appending(path: name)) }
    let before = try place.scratch.contents()
    let error = failure {
      try SecureStore.repair(
        at: place.directory, keyFile: other.keyFile, plan: RepairPlan(rebuildsCatalog: true))
    }
    #expect(error?.code == .wrongKey)
    #expect(try place.scratch.contents() == before)
  }

  @Test func aRollbackIsRefusedUntilAcceptedAndRevisionsStillRise() throws {
    try files.copyItem(at: place.directory, to: place.scratch["earlier"])
    let lostRevision = try place.use { try $0.save(0, forKey: "k10") }
    try files.removeItem(at: place.directory)
    try files.moveItem(at: place.scratch["earlier"], to: place.directory)
    #expect(failure { try place.open() }?.code == .rolledBack)
    try repair(diagnose().plan)
    #expect(try values() == Array(10..<30))
    #expect(try place.use { try $0.save(1, forKey: "k10") } > lostRevision)
  }

  @Test func aCopyThatWentItsOwnWayIsRefusedEvenWithMoreCommits() throws {
    try files.copyItem(at: place.directory, to: place.scratch["fork"])
    try place.use { try $0.save(0, forKey: "only here") }
    let fork = try SecureStore.open(at: place.scratch["fork"], keyFile: place.keyFile)
    for index in 0..<5 { try fork.save(index, forKey: "only there") }
    try fork.close()
    try files.removeItem(at: place.directory)
    try files.moveItem(at: place.scratch["fork"], to: place.directory)
    #expect(failure { try place.open() }?.code == .rolledBack)
  }

  @Test func rebuildingNeedsTheStoreAlone() throws {
    let store = try place.open()
    #expect(failure { try repair(RepairPlan(rebuildsCatalog: true)) }?.code == .busy)
    try store.close()
  }
}
