import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct ChangeFeedTests {
  let place: ScratchStore

  init() throws { place = try ScratchStore(tuning: .tiny) }

  private func waiting(in feed: ChangeFeed) throws -> [[String]] {
    try Cursor { try feed.next(waitingAtMost: .zero) }.take().map {
      $0.map { ($0.revision == nil ? "-" : "+") + $0.key }
    }
  }

  @Test func eachCommitUnderThePrefixArrivesWhole() throws {
    try ScratchStore().use { store in
      try store.save(1, forKey: "a/before")
      let feed = try store.changes(withPrefix: "a/")
      try store.save(1, forKey: "a/1")
      try store.save(1, forKey: "b/1")
      try store.records(ownedBy: UUID()).save(1, forKey: "a/theirs")
      try store.transaction { transaction in
        try transaction.save(2, forKey: "a/2")
        try transaction.delete(forKey: "a/1")
      }
      #expect(try waiting(in: feed) == [["+a/1"], ["-a/1", "+a/2"]])
    }
  }

  @Test(arguments: [true, false])
  func aWaitingConsumerIsWokenByAnotherHandle(isInMemory: Bool) async throws {
    let system: any FileSystem = isInMemory ? MemoryFileSystem() : LinuxFileSystem()
    let writer = try place.open { $0.fileSystem = system }
    let reader = try place.open { ($0.fileSystem, $0.isReadOnly) = (system, true) }
    let iterator = try await reader.changes().makeAsyncIterator()
    for number in 0..<20 {
      async let changes = iterator.next()
      let revision = try await writer.save(number, forKey: "k")
      #expect(try await changes?.map(\.revision) == [revision])
    }
    try await reader.close()
  }

  @Test func aBlockedConsumerIsWokenToo() throws {
    let store = try place.open()
    let feed = try store.changes()
    Thread.detachNewThread { _ = try? store.save(1, forKey: "k") }
    #expect(try feed.next(waitingAtMost: .seconds(120))?.map(\.key) == ["k"])
  }

  @Test func anIdleFeedIsInNobodysWayAndRotationIsNoChange() throws {
    let (watcher, writer) = (try place.open(), try place.open { $0.wait = .zero })
    try writer.transaction { for number in 0..<30 { try $0.save(number, forKey: "k\(number)") } }
    let file = try #require(try writer.info(forKey: "k7")).file
    let feed = try watcher.changes()
    try writer.erase(keys: ["k7"])
    #expect(try !place.entityFiles().contains(file))
    try writer.rotate()
    #expect(try waiting(in: feed) == [["-k7"]])
  }

  @Test(arguments: [1, 2, 3] as [UInt64])
  func aCopyKeptByTheFeedEqualsTheStore(seed: UInt64) throws {
    var random = SeededGenerator(seed: seed)
    let (system, owner) = (MemoryFileSystem(), UUID())
    let (watcher, writer) = (
      try place.open { $0.fileSystem = system }, try place.open { $0.fileSystem = system }
    )
    var scope = Scope(owner: owner, readLogging: .never)
    scope.sharedPrefixes = ["b/1", "c/"]
    let records = StoreAccess(store: watcher, scope: scope)
    let feed = try records.changes(withPrefix: "b/")
    var copy: [String: UInt64] = [:]
    for round in 0..<50 {
      let target = Bool.random(using: &random) ? writer.access : writer.records(ownedBy: owner).access
      try target.transaction { transaction in
        for _ in 0..<(round % 5 == 0 ? 50 : 2) {
          let key =
            ["a/", "b/", "b/", "c/"][Int.random(in: 0..<4, using: &random)]
            + "\(Int.random(in: 0..<25, using: &random))"
          if Int.random(in: 0..<3, using: &random) == 0 {
            try transaction.delete(forKey: key)
          } else {
            try transaction.save(1, forKey: key)
          }
        }
      }
      if round % 7 == 0 { try writer.opened().database.purge() }
      guard Int.random(in: 0..<3, using: &random) == 0 else { continue }
      while let changes = try feed.next(waitingAtMost: .zero) {
        for change in changes {
          #expect(copy[change.key] != change.revision)
          copy[change.key] = change.revision
        }
      }
      let stored = try records.list(withPrefix: "b/").map { ($0.key, $0.revision) }
      #expect(copy == Dictionary(uniqueKeysWithValues: stored), "round \(round)")
    }
    #expect(!copy.isEmpty)
  }

  @Test func itEndsOnCancelAndCloseAndThrowsOnLock() async throws {
    let store = try place.open()
    func consume() async throws -> Task<Int, any Error> {
      let feed = try await store.changes()
      return Task { try await feed.reduce(0) { count, _ in count + 1 } }
    }
    let cancelled = try await consume()
    cancelled.cancel()
    #expect(try await cancelled.value == 0)

    let locked = try await consume()
    try await store.lock()
    try await store.unlock()
    await #expect(throws: StoreError.storeLocked) { try await locked.value }

    let closed = try await consume()
    try await store.close()
    #expect(try await closed.value == 0)
  }
}
