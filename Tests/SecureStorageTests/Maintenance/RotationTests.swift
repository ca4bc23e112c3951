import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct RotationTests {
  let place: ScratchStore
  let owner = UUID()

  init() throws {
    place = try ScratchStore(tuning: .tiny)
    try place.use { [owner] store in
      try store.transaction { tx in for index in 0..<20 { try tx.save(index, forKey: "k\(index)") } }
      try store.records(ownedBy: owner).save("mine", forKey: "k")
    }
  }

  func catalogPages() throws -> Set<String> {
    Set(try place.scratch.contents(of: "store/catalog").keys.filter { $0.hasSuffix(".page") })
  }

  @Test func nothingStaysUnderTheOldKeyAndRevisionsDoNotMove() throws {
    let (files, pages) = (try place.entityFiles(), try catalogPages())
    try place.use { store throws in
      let before = try store.list().map { "\($0.key) \($0.revision) \($0.modified)" }
      #expect(try store.rotate().keyGeneration == 2)
      #expect(try place.entityFiles().isDisjoint(with: files) && catalogPages().isDisjoint(with: pages))
      #expect(try store.list().map { "\($0.key) \($0.revision) \($0.modified)" } == before)
      #expect(try store.forgetRetiredKeys() == [1])
    }
    try place.use { store throws in
      #expect(try store.verify().problems == [])
      #expect(try store.records(ownedBy: owner).load(String.self, forKey: "k") == "mine")
    }
  }

  @Test func aDamagedRecordIsNamedAndKeepsTheOldKeyUntilDropped() throws {
    try ScratchStore.flip(place.file(of: "k3"))
    try place.use { store throws in
      let error = failure { try store.rotate() }
      #expect(error?.code == .recordDamaged && error?.key == "k3")
      #expect(try store.inspect(key: "k9").keyGeneration == 2)
      #expect(try store.status().rotation == .inProgress)
      #expect(failure { try store.forgetRetiredKeys() }?.code == .keyInUse)
    }
    try SecureStore.repair(at: place.directory, keyFile: place.keyFile, plan: RepairPlan(drops: ["k3"]))
    let resumed = try place.use { try $0.rotate() }
    #expect(resumed.wasResumed && resumed.keyGeneration == 2)
  }

  @Test func batchesCutShortForAWaitingWriterMissNothing() async throws {
    let store = try SecureStore.inMemory()
    try await store.transaction { tx in for index in 0..<700 { try tx.save(index, forKey: "k\(index)") } }
    let writer = Task { while !Task.isCancelled { _ = try? await store.save(0, forKey: "busy") } }
    try await store.rotate()
    writer.cancel()
    await writer.value
    #expect(try await store.forgetRetiredKeys() == [1])
    #expect(try await store.verify().problems == [])
  }

  @Test func anUnwritableKeyFileRefusesAndChangesNothing() throws {
    try FileManager.default.setAttributes([.posixPermissions: 0o400], ofItemAtPath: place.keyFile.path)
    let before = try place.scratch.contents()
    let error = try place.use { store in failure { try store.rotate() } }
    #expect(error?.code == .permissionDenied)
    #expect(error?.message.hasSuffix("The store is still under key generation 1.") == true)
    #expect(try place.scratch.contents() == before)
  }

  @Test func anOlderKeyFileOpensButDoesNotRotateUntilAccepted() throws {
    let older = try Data(contentsOf: place.keyFile)
    try place.use { try $0.addSlot(.passphrase(Secret("second way in"), cost: .cheapest)) }
    try older.write(to: place.keyFile)
    try place.use { store throws in
      #expect(try store.status().isKeyFileOutdated)
      #expect(failure { try store.rotate() }?.code == .keyOutdated)
    }
    let plan = try SecureStore.diagnose(at: place.directory, keyFile: place.keyFile).plan
    #expect(plan == RepairPlan(acceptsRollback: true))
    try SecureStore.repair(at: place.directory, keyFile: place.keyFile, plan: plan)
    #expect(try place.use { try $0.rotate() }.keyGeneration == 2)
  }

  @Test func aKeyFileFromBeforeARotationIsOutdatedNotWrong() throws {
    let older = try Data(contentsOf: place.keyFile)
    try place.use { try $0.rotate() }
    try older.write(to: place.keyFile)
    #expect(failure { try place.open() }?.code == .keyOutdated)
  }

  @Test func anAnchoredCopyKeepsItsKeyFromBeingForgottenOrDestroyed() throws {
    let copy = place.scratch["copy"]
    try FileManager.default.copyItem(at: place.directory, to: copy)
    try SecureStore.open(at: copy, keyFile: place.keyFile).close()
    try place.use { store throws in
      try store.rotate()
      #expect(failure { try store.forgetRetiredKeys() }?.code == .keyInUse)
    }
    try Data().write(to: copy.appending(path: "store.json"))
    #expect(
      failure { try SecureStore.destroy(at: place.directory, keyFile: place.keyFile) }?.code == .keyInUse)
    try FileManager.default.removeItem(at: copy)
    try Data().write(to: place.directory.appending(path: ".DS_Store"))
    #expect(try SecureStore.destroy(at: place.directory, keyFile: place.keyFile) == [".DS_Store"])
    #expect(try Array(place.scratch.contents().keys) == ["store/.DS_Store"])
  }

  @Test func rotationIsDueAfterAYear() throws {
    let clock = ManualClock()
    clock.now = Date(timeIntervalSinceNow: 364 * 86400)
    let store = try place.open { $0.clock = clock }
    #expect(try store.status().rotation == .idle)
    clock.now += 2 * 86400
    #expect(try store.status().rotation == .due)
    try store.rotate()
    #expect(try store.status().rotation == .idle)
  }
}
