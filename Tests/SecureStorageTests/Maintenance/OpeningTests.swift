import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct OpeningTests {
  let place: ScratchStore

  init() throws { place = try ScratchStore() }

  @Test func aMissingKeyIsNeverMadeAgain() throws {
    try place.use { try $0.save(1, forKey: "k") }
    try FileManager.default.removeItem(at: place.keyFile)
    let before = try place.scratch.contents()
    #expect(failure { try place.open() }?.code == .keyMissing)
    #expect(try place.scratch.contents() == before)
  }

  @Test func aKeyWhoseStoreIsMissingIsNeverReplaced() throws {
    try place.use { _ in }
    try FileManager.default.removeItem(at: place.directory)
    let before = try place.scratch.contents()
    #expect(failure { try place.open() }?.code == .alreadyExists)
    #expect(try place.scratch.contents() == before)
    #expect(!FileManager.default.fileExists(atPath: place.directory.path))
  }

  @Test func sealedFilesWithoutAManifestNeverBecomeANewStore() throws {
    try FileManager.default.createDirectory(at: place.directory, withIntermediateDirectories: true)
    try Data([1]).write(to: place.directory.appending(path: "child.profile.enc"))
    #expect(failure { try place.open() }?.code == .catalogDamaged)
    #expect(try Array(place.scratch.contents().keys) == ["store/child.profile.enc"])
  }

  @Test func manyOpenersAtOnceShareOneNewStore() async throws {
    let ids = try await withThrowingTaskGroup(of: UUID.self) { [place] group in
      for _ in 0..<6 {
        group.addTask {
          try await SecureStore.open(at: place.directory, keyFile: place.keyFile, createIfMissing: true).id
        }
      }
      return try await group.reduce(into: Set<UUID>()) { $0.insert($1) }
    }
    #expect(ids.count == 1)
  }

  @Test func aNewerFormatIsRefusedUntouched() throws {
    let id = try place.use { $0.id }
    try Data(#"{"format":3,"id":"\#(id)"}"#.utf8).write(to: place.directory.appending(path: "store.json"))
    #expect(failure { try place.open() }?.code == .catalogDamaged)
    try Data("a later head".utf8).write(to: place.directory.appending(path: "catalog/head"))
    let before = try place.scratch.contents()
    #expect(failure { try place.open() }?.code == .newerFormat)
    let plan = RepairPlan(rebuildsCatalog: true)
    #expect(
      failure { try SecureStore.repair(at: place.directory, keyFile: place.keyFile, plan: plan) }?.code
        == .newerFormat)
    #expect(try place.scratch.contents() == before)
  }

  @Test func aCopyMadeOfHardLinksAndItsOriginalDoNotHarmEachOther() throws {
    try place.use { try $0.save("old", forKey: "k") }
    let copy = place.scratch["copy"]
    try FileManager.default.createDirectory(
      at: copy.appending(path: "catalog"), withIntermediateDirectories: true)
    for name in try place.scratch.contents(of: "store").keys {
      #expect(link(place.directory.appending(path: name).path, copy.appending(path: name).path) == 0)
    }
    try place.use { store in for value in ["new", "newer", "newest"] { try store.save(value, forKey: "k") } }
    let opened = try SecureStore.open(at: copy, keyFile: place.keyFile)
    #expect(try opened.load(String.self, forKey: "k") == "old")
    try opened.save("elsewhere", forKey: "k")
    try opened.close()
    #expect(try place.use { try $0.load(String.self, forKey: "k") } == "newest")
  }

  @Test func readsAloneCloseWithoutACheckpointAndTheirEntriesCannotBeCut() throws {
    try place.use { try $0.save(1, forKey: "k") }
    func read() throws {
      let store = try place.open { $0.logsReads = true }
      #expect(try store.load(Int.self, forKey: "k") == 1)
      try store.close()
    }
    let files = try place.entityFiles()
    for _ in 0..<15 { try read() }
    #expect(try place.entityFiles() == files)
    for _ in 0..<2 { try read() }
    #expect(try place.entityFiles() != files)

    let journal = place.directory.appending(path: "catalog/journal")
    let sound = try Data(contentsOf: journal)
    try ScratchStore.flip(journal, at: 4096 + 100)
    #expect(
      failure { try place.open { $0.stateDirectory = place.scratch["no anchor"] } }?.code == .catalogDamaged)
    try Data(count: sound.count).write(to: journal)
    #expect(failure { try place.open() }?.code == .rolledBack)
    try sound.write(to: journal)
    let types = try place.use { try $0.auditEntries(matching: AuditQuery()) }.map(\.type)
    #expect(types == [.storeCreated, .dataModified] + Array(repeating: .dataAccessed, count: 17))
  }

  @Test func anInMemoryStoreWorksWithoutADisk() throws {
    let (store, other) = (try SecureStore.inMemory(), try SecureStore.inMemory())
    try store.save(1, forKey: "k")
    try store.rotate()
    try store.lock()
    try store.unlock()
    #expect(try store.load(Int.self, forKey: "k") == 1 && other.keys() == [])
    #expect(try !FileManager.default.fileExists(atPath: store.status().keyFile.path))
  }

  @Test func aPassphraseIsNeededAgainToUnlock() throws {
    let passphrase = try Secret("open sesame")
    let store = try SecureStore.create(
      at: place.directory, keyFile: place.keyFile, slot: .passphrase(passphrase, cost: .cheapest))
    try store.lock()
    #expect(failure { try store.unlock() }?.code == .passphraseRequired)
    #expect(store.isLocked)
    try store.unlock(credentials: Credentials(passphrase: passphrase))
    #expect(try store.keys() == [])
  }
}
