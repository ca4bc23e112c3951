import DiskSimulator
import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

struct ReadLoggingTests {
  private func reads(in store: SecureStore) throws -> [[String]] {
    try store.auditEntries(matching: AuditQuery(types: [.dataAccessed])).map(\.keys)
  }

  private func simulatedStore(on disk: SimulatedDisk) throws -> SecureStore {
    var options = StoreOptions(logsReads: true)
    options.fileSystem = disk.startProcess()
    return try SecureStore.open(
      at: URL(filePath: "/store"), keyFile: URL(filePath: "/keys/key"), createIfMissing: true,
      options: options)
  }

  @Test func aReadIsLoggedThoughItsCommitFails() throws {
    let disk = SimulatedDisk()
    let store = try simulatedStore(on: disk)
    try store.save(1, forKey: "seen")
    let error = failure {
      try store.transaction { transaction -> Void in
        _ = try transaction.record(forKey: "seen")
        try transaction.save(2, forKey: "new")
        disk.intercept { $0 == .create ? .fail(ENOSPC) : .proceed }
      }
    }
    disk.intercept { _ in .proceed }
    #expect(error?.code == .diskFull)
    #expect(try !store.exists(forKey: "new"))
    #expect(try reads(in: store) == [["seen"]])
  }

  @Test func aReadIsLoggedThoughTheStoreClosesBeforeItsBlockEnds() throws {
    let place = try ScratchStore()
    let store = try place.open { $0.logsReads = true }
    try store.save(1, forKey: "seen")
    try store.save(2, forKey: "late")
    try store.snapshot { snapshot in
      _ = try snapshot.record(forKey: "seen")
      try store.close()
      #expect(failure { try snapshot.record(forKey: "late") as Any } != nil)
    }
    #expect(try place.use(reads) == [["seen"]])
  }

  @Test func eachBlockHasOneEntry() throws {
    let store = try SecureStore.inMemory(options: StoreOptions(logsReads: true))
    for key in ["a", "b"] { try store.save(1, forKey: key) }
    for _ in 0..<2 { try store.snapshot { for key in ["a", "b"] { _ = try $0.record(forKey: key) } } }
    #expect(try reads(in: store) == [["a", "b"], ["a", "b"]])
  }

  @Test func closingAFailedHandleTellsOfReadsThatWereNotLogged() throws {
    let disk = SimulatedDisk()
    let store = try simulatedStore(on: disk)
    try store.save(1, forKey: "seen")
    let error = failure {
      try store.snapshot { snapshot -> Void in
        _ = try snapshot.record(forKey: "seen")
        disk.intercept { if case .fsync = $0 { .fail(EIO) } else { .proceed } }
        #expect(failure { try store.save(2, forKey: "other") }?.code == .syncFailed)
      }
    }
    #expect(error?.code == .syncFailed)
    #expect(failure(of: store.close)?.code == .syncFailed)
  }

  @Test func closingALockedStoreTellsOfReadsThatWereNotLogged() throws {
    let place = try ScratchStore()
    let store = try place.open { $0.logsReads = true }
    try store.save(1, forKey: "seen")
    try holdingJournal(of: place) {
      _ = failure {
        try store.snapshot { snapshot -> Void in
          _ = try snapshot.record(forKey: "seen")
          #expect(failure(of: store.lock)?.code == .busy)
        }
      }
    }
    #expect(failure(of: store.close)?.message.contains("missing from the audit log") == true)
    try store.close()
  }

  @Test func aSmallAsyncWriteThatMeetsDamageRaisesTheAlert() async throws {
    let place = try ScratchStore()
    let definition = try place.use { store in
      try store.addIndex(Index("by-age", field: "age"))
      return try store.snapshot { try $0.catalog().entities(of: .setting).take().map { RecordInfo($0).file } }
    }
    try ScratchStore.flip(place.directory.appending(path: #require(definition.first)))
    let store = try place.open { $0.logsReads = true }
    await #expect(throws: StoreError.self) { try await store.save(["age": 3], forKey: "k") }
    #expect(try await store.auditEntries(matching: AuditQuery(types: [.securityAlertTampering])).count == 1)
  }

  /// Takes the journal's lock, as a process does that is stopped in the middle of a commit.
  private func holdingJournal(of place: ScratchStore, _ body: () throws -> Void) throws {
    let catalog = try Directory(place.directory.appending(path: "catalog").path, on: place.options.fileSystem)
    let file = try catalog.open("lock", for: .updating)
    try #require(try file.tryLock(byte: 6, .exclusive))
    defer { file.unlock(byte: 6) }
    try body()
  }

  @Test func lockingDoesNotWaitForABusyLogAndItsReadsAreLoggedOnUnlocking() throws {
    let place = try ScratchStore()
    let store = try place.open { ($0.logsReads, $0.wait) = (true, .seconds(60)) }
    try store.save(1, forKey: "seen")
    let (hasRead, reading) = (Completion(), Completion())
    try holdingJournal(of: place) {
      Thread.detachNewThread {
        reading.finish(
          Result {
            try store.snapshot { snapshot in
              hasRead.finish(Result { _ = try snapshot.record(forKey: "seen") })
            }
          })
      }
      try hasRead.wait()
      Thread.sleep(forTimeInterval: 0.05)
      let readersDeadline = Deadline(after: .seconds(50))
      #expect(failure(of: store.lock)?.code == .busy)
      #expect(store.isLocked && !readersDeadline.hasPassed)
    }
    #expect(failure(of: reading.wait) != nil)
    try store.unlock()
    #expect(try reads(in: store) == [["seen"]])
  }
}
