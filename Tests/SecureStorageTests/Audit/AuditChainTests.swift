import Formats
import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct AuditChainTests {
  /// What someone who holds the key could do to a batch.
  enum Forgery: CaseIterable {
    case changeAnEntry, changeAndHashAgain, hashTheLastAgain, swapTwo, dropTheFirst, dropOne, dropTheLast
  }

  let audited: AuditedStore
  var place: ScratchStore { audited.place }

  init() throws { audited = try AuditedStore() }

  @Test func theChainSurvivesRotationAndARebuild() throws {
    try place.use { try $0.rotate() }
    try audited.repair(RepairPlan(rebuildsCatalog: true))
    let result = try place.use { try $0.verifyAudit() }
    #expect(result.problems == [] && result.gaps == [] && result.checked == 244)
  }

  @Test(arguments: Forgery.allCases)
  func aForgeryIsNoticedAndStaysOnRecordOnceAccepted(forgery: Forgery) throws {
    let batches = try audited.batches()
    try place.use { store in
      try store.opened().database.write { try forge(forgery, batches, in: $0) }
      let problems = try store.verifyAudit().problems
      #expect(
        !problems.isEmpty && problems.allSatisfy { $0.kind == "audit" && $0.error.code == .auditBroken })
      #expect(try store.verify().problems == problems)
      #expect(
        failure { try store.pruneAudit(before: .distantFuture, archivingTo: nil) as Any }?.code
          == .auditBroken)
      #expect(try store.acceptAuditGaps().count == problems.count)
    }
    try place.use { store throws in
      #expect(try store.verify().problems == [])
      #expect(try !store.verifyAudit().gaps.isEmpty)
      #expect(
        try store.auditEntries(matching: AuditQuery(isFlaggedOnly: true)).last?.type == .auditGapsAccepted)
    }
  }

  @Test(arguments: [true, false])
  func aBatchThatARepairDroppedStaysVisible(isLast: Bool) throws {
    let batches = try audited.batches()
    let batch = batches[isLast ? batches.count - 1 : 2]
    try ScratchStore.flip(audited.file(of: batch))
    #expect(try place.use { try $0.verifyAudit().problems.map(\.error.code) } == [.recordDamaged])
    #expect(failure { try place.use { try $0.acceptAuditGaps() } }?.code == .recordDamaged)
    try audited.repair(SecureStore.diagnose(at: place.directory, keyFile: place.keyFile).plan)
    let span = try #require(AuditSpan(key: batch.address.key))
    #expect(try place.use { try $0.verify().problems } == [])
    let gaps = try place.use { try $0.verifyAudit().gaps }
    #expect(gaps.map(\.sequences) == [span.firstSequence...span.lastSequence] && gaps.first?.cause == .lost)
  }

  @Test(arguments: [true, false])
  func aRebuildDoesNotHideADeletedBatch(isLast: Bool) throws {
    let batches = try audited.batches()
    try FileManager.default.removeItem(at: audited.file(of: batches[isLast ? batches.count - 1 : 2]))
    try audited.repair(RepairPlan(rebuildsCatalog: true))
    #expect(try place.use { try $0.verifyAudit().problems.map(\.error.code) } == [.auditBroken])
  }

  @Test func prunedBatchesAreArchivedAndTheChainStillVerifies() throws {
    let archive = place.scratch["archive.jsonl"]
    let before = try audited.batches()
    let oldFile = try Data(contentsOf: audited.file(of: before[1]))
    let gap = try #require(
      try place.use { try $0.pruneAudit(before: AuditedStore.day(3), archivingTo: .file(archive)) })
    let archived = try Data(contentsOf: archive).split(separator: 0x0A).map {
      try #require(JSONSerialization.jsonObject(with: $0) as? [String: Any])
    }
    #expect(archived.compactMap { $0["entries"] as? [Any] }.joined().count == gap.sequences.count)
    #expect(archived.last?["hash"] as? String == gap.hash)
    #expect(!FileManager.default.fileExists(atPath: audited.file(of: before[1]).path))
    try place.use { store in
      let entries = try store.auditEntries()
      #expect(entries.first?.sequence == gap.sequences.upperBound + 1 && entries.last?.type == .auditPruned)
      #expect(entries.contains { $0.keys == ["day3/0"] })
      #expect(
        failure { try store.pruneAudit(before: .distantFuture, archivingTo: .file(archive)) as Any } != nil)
    }
    try oldFile.write(to: audited.file(of: before[1]))
    try audited.repair(RepairPlan(rebuildsCatalog: true))
    let result = try place.use { try $0.verifyAudit() }
    #expect(result.problems == [] && result.gaps == [gap])
  }

  @Test func aPrunedLogStillVerifiesAfterARestore() throws {
    let (file, restored) = (place.scratch["backup.age"], try ScratchStore())
    let gap = try place.use { try $0.pruneAudit(before: AuditedStore.day(3), archivingTo: nil) }
    let passphrase = try Secret("a few words")
    try place.use {
      _ = try $0.backup(to: .file(file), for: BackupProtection(.passphrase(passphrase, workFactor: 4)))
    }
    try SecureStore.restore(
      from: .file(file), secret: .passphrase(passphrase), to: restored.directory, keyFile: restored.keyFile
    ).store.close()
    let result = try restored.use { try $0.verifyAudit() }
    #expect(result.problems == [] && result.gaps == [gap])
  }

  @Test func theNewestBatchIsNeverPruned() throws {
    let last = try #require(try audited.batches().last.flatMap { AuditSpan(key: $0.address.key) })
    try place.use { store in
      try store.pruneAudit(before: .distantFuture, archivingTo: nil)
      #expect(try store.auditEntries(limit: 1).first?.sequence == last.firstSequence)
      #expect(try store.pruneAudit(before: AuditedStore.day(1), archivingTo: nil) == nil)
      #expect(try store.verify().problems == [])
    }
  }

  private func forge(_ forgery: Forgery, _ batches: [Entity], in transaction: WriteTransaction) throws {
    let (middle, last) = (batches[2], batches[batches.count - 1])
    func alter(_ batch: Entity, hashingAgain: Bool) throws {
      var text = String(decoding: try transaction.document(of: batch), as: UTF8.self)
        .replacingOccurrences(of: "visit", with: "other")
      if hashingAgain {
        let json = JSONValue(trusted: Bytes(text.utf8))
        let previous = try #require(json["previous"]?.string.flatMap { Bytes(hex: $0) })
        let hash = json["entries"]?.elements.reduce(previous) { SHA256.hash($0, $1.bytes) }
        text = text.dropLast(66) + (hash?.hex ?? "") + "\"}"
      }
      try transaction.write(Bytes(text.utf8), to: batch.address)
    }
    switch forgery {
    case .changeAnEntry: try alter(middle, hashingAgain: false)
    case .changeAndHashAgain: try alter(middle, hashingAgain: true)
    case .hashTheLastAgain: try alter(last, hashingAgain: true)
    case .swapTwo:
      try transaction.write(Bytes(transaction.document(of: middle)), to: batches[3].address)
      try transaction.write(Bytes(transaction.document(of: batches[3])), to: middle.address)
    case .dropTheFirst: try transaction.delete(batches[0].address)
    case .dropOne: try transaction.delete(middle.address)
    case .dropTheLast: try transaction.delete(last.address)
    }
  }
}
