import Foundation
import StoreTestSupport
import TestSupport
import Testing

@testable import Sync

@Suite struct ExchangeTests {
  let folder: Folder

  init() throws { folder = try Folder() }

  @Test func documentsAndDeletionsTravelByteForByte() throws {
    let (first, second) = try folder.pair()
    let documents = [
      "plain": #"{"n":123456789012345678901234567890}"#, "ключ 🔑/..": " {\r\n\t\"a\": \"é\"\n}\n",
      String(repeating: "k", count: 1024): "null",
      "deep": String(repeating: "[", count: 256) + String(repeating: "]", count: 256),
      "large": "\"\(String(repeating: "x", count: 300_000))\"",
    ]
    for (key, json) in documents { try first.put(key, json) }
    #expect(try first.replicator.shares().map(\.pending) == [5])
    #expect(try first.sync().sent == 5)
    #expect(try second.sync().received == 5)
    for (key, json) in documents { #expect(try second.get(key) == json) }

    try second.store.delete(forKey: "plain")
    try second.put("deep", "2")
    try syncAll([second, first])
    #expect(try first.get("plain") == nil && first.get("deep") == "2" && first.conflicts().isEmpty)
    #expect(try first.store.verify().problems.isEmpty && second.store.verify().problems.isEmpty)
  }

  @Test func theAsyncCallsWork() async throws {
    let places = [try ScratchStore(), try ScratchStore()]
    let stores = try places.map { try $0.open() }
    let (first, second) = (Replicator(stores[0]), Replicator(stores[1]))
    for replicator in [first, second] { try await replicator.addShare("home", remote: folder.url.path) }
    try await first.trust(second.identity(), in: "home")
    try await second.trust(first.identity(), in: "home")
    try await stores[0].save(7, forKey: "k")
    #expect(try await first.sync("home").sentSnapshot)
    #expect(try await second.sync("home").received == 1)
    #expect(try await stores[1].load(Int.self, forKey: "k") == 7)
    withExtendedLifetime(places) {}
  }

  @Test func oneChangeUploadsOneSmallObjectAndReadsNoOtherRecord() throws {
    let (first, second) = try folder.pair()
    try first.store.transaction { for number in 0..<500 { try $0.save(number, forKey: "r.\(number)") } }
    try syncAll([first, second])
    // A sync that read any of these would fail.
    for device in [first, second] {
      for record in try device.store.list() where record.key != "r.7" {
        try FileManager.default.removeItem(at: device.place.directory.appending(path: record.file))
      }
    }
    let before = try folder.files
    try first.put("r.7", "-7")
    #expect(try first.sync().sent == 1)
    let added = try folder.files.filter { before[$0.key] != $0.value }
    #expect(added.values.map { $0.count < 5000 } == [true])
    #expect(try folder.files.count == before.count + 1)
    #expect(try second.sync().received == 1 && second.get("r.7") == "-7")
  }

  @Test func anIdleSyncWritesNothing() throws {
    let (first, _) = try folder.pair()
    let before = (try folder.files, try first.place.scratch.contents())
    #expect(try first.sync().notices == [])
    #expect(try (folder.files, first.place.scratch.contents()) == before)
  }

  @Test func aStoreThatNeverSyncsKeepsNothingForIt() throws {
    let device = try Device()
    try device.put("a", "1")
    try device.store.erase(keys: ["a"])
    #expect(try device.replicator.shares().isEmpty && device.conflicts().isEmpty)
    #expect(failure { try device.sync() }?.code == .shareNotFound)
    let catalog = try device.store.opened().database.beginRead().catalog
    #expect(try catalog.items(withPrefix: [Keyspaces.syncState.number]).take().isEmpty)
    #expect(try catalog.entities(of: Keyspaces.sync).take().isEmpty)
  }

  @Test func aHandleThatWasOpenBeforeTheShareHasItsWritesNoticed() throws {
    let (first, second) = (try Device(), try Device())
    let earlier = try first.place.open()
    try earlier.save(0, forKey: "k")
    try folder.join(first, with: [])
    try folder.join(second, with: [first])
    try syncAll([first, second])
    try earlier.save(1, forKey: "k")
    try syncAll([first, second])
    #expect(try second.get("k") == "1")
  }

  @Test func writesAndSyncsOfSeveralHandlesAtOnceLoseNothing() throws {
    let (first, second) = try folder.pair()
    let (place, failures, group) = (first.place, Locked<[String]>([]), DispatchGroup())
    for worker in 0..<3 {
      group.enter()
      Thread.detachNewThread {
        defer { group.leave() }
        do {
          let store = try place.open { $0.wait = .seconds(600) }
          for round in 0..<8 {
            try store.save(round, forKey: "k.\(worker)")
            _ = try Replicator(store).sync("home")
          }
          try store.close()
        } catch { failures.withLock { $0.append("\(error)") } }
      }
    }
    group.wait()
    #expect(failures.withLock { $0 } == [])
    #expect(try second.sync().refusals == [] && second.conflicts().isEmpty)
    #expect(try (0..<3).map { try second.get("k.\($0)") } == ["7", "7", "7"])
  }

  @Test func havingNoPeerIsReportedAndIsNoFailure() throws {
    let (first, second) = (try Device(), try Device())
    for device in [first, second] { try folder.join(device, with: []) }
    try first.put("k", "1")
    #expect(try first.sync().notices.map(\.code) == [.noPeer] && folder.files.isEmpty)

    // Trust in one direction carries nothing.
    try first.replicator.trust(second.identity, in: "home")
    #expect(try first.sync().notices.map(\.code) == [.noPeer])
    #expect(try second.sync().received == 0)
    try second.replicator.trust(first.identity, in: "home")
    #expect(try second.sync().received == 1)
  }

  @Test func aDeviceTrustedLaterGetsTheFullStateThroughAnyPeer() throws {
    let (first, second) = try folder.pair()
    try first.put("old", "1")
    try first.put("gone", "2")
    try syncAll([first, second])
    try first.store.delete(forKey: "gone")
    let late = try Device()
    try late.put("own", "3")
    try folder.join(late, with: [second])
    try syncAll([first, second, late])
    for device in [first, second, late] { #expect(try device.store.keys() == ["old", "own"]) }
  }

  @Test func aNewRemoteIsFilledAgain() throws {
    let (first, second) = try folder.pair()
    try first.put("k", "1")
    try first.sync()
    try FileManager.default.removeItem(at: folder.url)
    #expect(failure { try second.sync() }?.code == .remoteUnavailable)

    let stick = try Folder()
    for device in [first, second] { try device.replicator.moveShare("home", to: stick.url.path) }
    #expect(try second.sync().notices.first?.message.contains("no longer has") == true)
    #expect(try first.sync().sentSnapshot)
    #expect(try second.sync().received == 1)
  }

  @Test func aShareThatIsAddedAgainUsesNoNumberTwice() throws {
    let (first, second) = try folder.pair()
    let (identity, last) = (try first.identity, try first.replicator.shares()[0].lastSent)
    try first.replicator.removeShare("home")
    try first.put("k", "1")
    try folder.join(first, with: [second])
    #expect(try first.sync().sentChangeSet == last + 1 && first.identity == identity)
    #expect(try second.sync().received == 1)
  }

  @Test func changeSetsThatOutweighTheStoreAreReplaced() throws {
    let (first, second) = try folder.pair(prefix: "k")
    let snapshots = try (0..<4).map { round in
      try first.put("k", "\"\(round)\(String(repeating: "x", count: 1_500_000))\"")
      return try first.sync().sentSnapshot
    }
    #expect(snapshots == [false, false, false, true])
    #expect(try folder.files.count == 2)
    #expect(try second.sync().refusals == [] && second.get("k") == first.get("k"))
  }

  @Test func badSettingsAreRefusedAndChangeNothing() throws {
    let (first, second) = try folder.pair()
    let (replicator, path) = (first.replicator, folder.url.path)
    try Data().write(to: folder.scratch["file"])
    let before = try first.place.scratch.contents()
    for name in ["", "status", "-x", "a b", "a/b", "a\n", String(repeating: "n", count: 65)] {
      #expect(failure { try replicator.addShare(name, remote: path) }?.code == .invalidArgument, "\(name)")
    }
    let inside = first.place.directory.appending(path: "a/b").path
    for remote in [
      "", "rclone:", "rclone:bucket", "s3://bucket", "s3:bucket", inside, folder.scratch["file"].path,
    ] {
      #expect(
        failure { try replicator.addShare("new", remote: remote) }?.code == .invalidArgument, "\(remote)")
    }
    #expect(failure { try replicator.addShare("new", remote: path, prefix: "") }?.code == .invalidArgument)
    #expect(failure { try replicator.addShare("home", remote: path) }?.code == .alreadyExists)
    #expect(failure { try replicator.trust(first.identity, in: "home") }?.code == .invalidArgument)
    #expect(failure { try replicator.trust(second.identity, in: "other") }?.code == .shareNotFound)
    #expect(try first.place.scratch.contents() == before)
  }
}
