import Foundation
import StoreTestSupport
import TestSupport
import Testing

@testable import Sync

/// Reaching a remote, sharing it with a device that syncs at the same time, and tidying it.
@Suite struct RemotePlaceTests {
  let folder: Folder

  init() throws { folder = try Folder() }

  @Test func twoInMemoryStoresSync() throws {
    let stores = [try SecureStore.inMemory(), try SecureStore.inMemory()]
    let (first, second) = (Replicator(stores[0]), Replicator(stores[1]))
    for (replicator, other) in [(first, second), (second, first)] {
      try replicator.addShare("home", remote: folder.url.path)
      try replicator.trust(other.identity(), in: "home")
    }
    try stores[0].save(7, forKey: "k")
    #expect(try first.sync("home").sent == 1 && second.sync("home").received == 1)
    #expect(try stores[1].load(Int.self, forKey: "k") == 7)
  }

  @Test func anInMemoryStoreSpoolsInATemporaryDirectoryAndRemovesIt() throws {
    let store = try SecureStore.inMemory()
    let spool = try RemoteLocation("rclone::local:\(folder.url.path)")
      .open(for: SyncStore(opened: store.opened()), as: Replicator(store).identity()).fetch([]) { _, _ in 0 }
      .path
    #expect(!spool.hasPrefix("/memory") && !FileManager.default.fileExists(atPath: spool))
  }

  @Test func aSnapshotSentInTheMiddleOfASyncIsTakenInstead() throws {
    let (sender, receiver) = try folder.pair()
    for key in ["a", "b"] {
      try sender.put(key, "1")
      try sender.sync()
    }
    let (other, hasRaced) = (sender.replicator, Locked(false))
    let report = try receiver.replicator.sync("home") { _, _ in
      guard !hasRaced.withLock({ $0 }) else { return }
      hasRaced.withLock { $0 = true }
      #expect((try? other.sync("home", sendingSnapshot: true))?.sentSnapshot == true)
    }
    #expect(report.notices == [] && report.refusals == [] && report.received == 2)
    #expect(try hasRaced.withLock { $0 } && receiver.get("b") == "1")
  }

  @Test func aSnapshotRemovesTheUnfinishedUploadsOfARevokedDevice() throws {
    let devices = try folder.devices(3)
    let leftovers = try devices[1...].map { device in
      let stream = ChangeSetName.stream(of: try device.identity, in: "home")
      return [".\(stream).part", "\(stream)-0000000009.changes.0a1b2c3d.partial"]
    }
    for name in leftovers.joined() { try Data("x".utf8).write(to: folder.url.appending(path: name)) }
    try devices[0].replicator.revoke(devices[2].identity, in: "home")
    try devices[0].sync(snapshot: true)
    #expect(try folder.files.keys.filter { !$0.hasSuffix(".changes") }.sorted() == leftovers[0])
  }

  @Test func rcloneIsNeverRunOnAnEmptyListOfFiles() throws {
    _ = try Directory.creating(folder.url.path, on: LinuxFileSystem()).create("precious", holding: [1])
    let spool = try Directory.creating(folder.scratch["spool"].path, on: LinuxFileSystem())
    // With no rclone to be found, any run would throw.
    let remote = try RcloneRemote(
      ":local:\(folder.url.path)", spool: spool, environment: ["PATH": spool.path])
    #expect(try remote.remove([]) && remote.fetch([]) { _, _ in 0 }.names() == [])
    #expect(failure { try remote.remove(["other"]) }?.code == .toolMissing)
    #expect(try Array(folder.files.keys) == ["precious"])
  }
}
