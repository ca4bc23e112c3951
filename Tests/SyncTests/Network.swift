import DiskSimulator
import Foundation
import StoreTestSupport
import TestSupport
import Testing

@testable import Sync

/// Devices on a simulated disk. Each syncs with a folder of its own, and files pass between the folders
/// late, in part or not at all, as they do under a tool such as Syncthing.
final class Network {
  let disk = SimulatedDisk()
  private(set) var stores: [SecureStore] = []
  private(set) var kills = 0
  private var processes: [SimulatedProcess] = []
  private let tuning: Tuning

  /// In a chain each device trusts only its neighbours, so changes must be passed on.
  init(count: Int, isChain: Bool, tuning: Tuning, using random: inout SeededGenerator) throws {
    self.tuning = tuning
    for index in 0..<count {
      processes.append(disk.startProcess())
      stores.append(try open(index))
      try replicator(index).addShare("home", remote: "/remote\(index)")
      // Ids break ties, so they too must follow from the seed.
      let seed = try Secret(bytes: (0..<32).map { _ in UInt8.random(in: 0...255, using: &random) })
      try stores[index].opened().database.write { try ChangeNotes.deviceSeed.write(seed, in: $0) }
    }
    for index in 0..<count {
      for other in 0..<count where other != index && (!isChain || abs(other - index) == 1) {
        try replicator(index).trust(replicator(other).identity(), in: "home")
      }
    }
  }

  func replicator(_ index: Int) -> Replicator { Replicator(stores[index]) }

  /// With `killAt`, the process dies at that call to the disk, if it makes so many, and is started again.
  @discardableResult
  func sync(_ index: Int, snapshot: Bool = false, killAt: Int? = nil) throws -> SyncReport? {
    var calls = 0
    disk.intercept { _ in
      calls += 1
      return calls == killAt ? .kill : .proceed
    }
    let result = Result { try replicator(index).sync("home", sendingSnapshot: snapshot) }
    disk.intercept { _ in .proceed }
    guard processes[index].isDead else { return try result.get() }
    kills += 1
    processes[index] = disk.startProcess()
    stores[index] = try open(index)
    return nil
  }

  /// Mirrors one device's change sets into another's folder. `portion` says how much of each arrives.
  func carry(from source: Int, to target: Int, portion: (Int) -> Int? = { $0 }) throws {
    let process = disk.startProcess()
    let (origin, destination) = (
      try Directory("/remote\(source)", on: process), try Directory("/remote\(target)", on: process)
    )
    let stream = ChangeSetName.stream(of: try replicator(source).identity(), in: "home")
    let names = try origin.names().filter { $0.hasPrefix(stream) }
    for name in try destination.names() where name.hasPrefix(stream) && !names.contains(name) {
      try destination.remove(name)
    }
    for name in names {
      let size = try origin.status(of: name)?.size ?? 0
      guard try destination.status(of: name)?.size != size, let length = portion(size) else { continue }
      try destination.remove(name)
      try destination.create(name, holding: origin.open(name, for: .reading).read(count: length))
    }
  }

  /// Ends every partition, and syncs until nobody has anything to send.
  func heal() throws {
    for _ in 0..<8 * stores.count {
      let reports = try stores.indices.compactMap { index in
        for other in stores.indices where other != index { try carry(from: other, to: index) }
        return try sync(index)
      }
      #expect(reports.flatMap(\.refusals) == [])
      if reports.allSatisfy({ $0.sentChangeSet == nil && $0.receivedChangeSets == 0 }) { return }
    }
    Issue.record("The devices never fall silent.")
  }

  private func open(_ index: Int) throws -> SecureStore {
    var options = StoreOptions(clock: ManualClock())
    options.fileSystem = processes[index]
    options.tuning = tuning
    return try SecureStore.open(
      at: URL(filePath: "/device\(index)/store"), keyFile: URL(filePath: "/device\(index)/keys/key"),
      createIfMissing: true,
      options: options)
  }
}

extension Tuning {
  /// As usual, but for a journal that is quick to make.
  static var smallJournal: Tuning {
    var tuning = Tuning()
    tuning.journalRestingBytes = 64 << 10
    return tuning
  }
}
