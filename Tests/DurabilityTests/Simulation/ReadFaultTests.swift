import DiskSimulator
import Foundation
import Primitives
import SecureStorage
import TestSupport
import Testing

/// A read that fails or comes short is never taken for absence, for the end of a file, or for success.
struct ReadFaultTests {
  private let directory = URL(filePath: "/data/store")
  private let keyFile = URL(filePath: "/keys/store.key")
  private let owners = (0..<3).map { _ in UUID() }

  private func options(on disk: SimulatedDisk) -> StoreOptions {
    var options = StoreOptions(wait: .zero)
    options.fileSystem = disk.startProcess()
    options.tuning.journalRestingBytes = 32 << 10
    return options
  }

  private func open(_ disk: SimulatedDisk) throws -> SecureStore {
    try SecureStore.open(at: directory, keyFile: keyFile, createIfMissing: true, options: options(on: disk))
  }

  private func rebuild(_ disk: SimulatedDisk) throws {
    try SecureStore.repair(
      at: directory, keyFile: keyFile, plan: RepairPlan(rebuildsCatalog: true), options: options(on: disk))
  }

  /// An indexed store with owners after a power cut. Only the journal holds the record "last".
  private func crashedStore() throws -> DiskState {
    let disk = SimulatedDisk()
    let first = try open(disk)
    try first.addIndex(Index("by-v", field: "v"))
    try first.save(["v": 1], forKey: "first")
    for owner in owners { try first.records(ownedBy: owner).save(["v": 1], forKey: "own") }
    try first.close()
    let second = try open(disk)
    try second.save(["v": 1], forKey: "last")
    return withExtendedLifetime(second) { disk.state.afterLosingEverythingUnsynced }
  }

  private func expectEverything(on disk: SimulatedDisk, _ comment: Comment? = nil) throws {
    let store = try open(disk)
    #expect(try store.find(where: [Filter(parsing: "v=1")]).map(\.key) == ["first", "last"], comment)
    for owner in owners { #expect(try store.records(ownedBy: owner).keys() == ["own"], comment) }
    #expect(try store.verify().problems == [], comment)
    try store.close()
  }

  /// Runs `work` once for each call of it that only reads, with that call failing.
  private func failingEachLookup(
    from state: DiskState, _ work: (SimulatedDisk) throws -> Void,
    then check: (SimulatedDisk, StoreError?, Comment) throws -> Void
  ) throws {
    var failures = 0
    for target in 0... {
      let disk = SimulatedDisk(state)
      var (count, struck): (Int, SimulatedDisk.Lookup?) = (0, nil)
      disk.interceptLookups { lookup in
        defer { count += 1 }
        guard count == target else { return .proceed }
        struck = lookup
        return .fail(EIO)
      }
      let error = failure { try work(disk) }
      disk.interceptLookups { _ in .proceed }
      guard let struck else { break }
      let comment: Comment = "EIO at call \(target), \(struck): \(String(describing: error))"
      #expect(error == nil || error?.systemCode == EIO, comment)
      if error != nil { failures += 1 }
      try check(disk, error, comment)
    }
    #expect(failures > 0)
  }

  @Test(arguments: [7, 4000]) func shortReadsLoseNoCommit(length: Int) throws {
    let disk = SimulatedDisk(try crashedStore())
    disk.interceptLookups { _ in .short(length) }
    try expectEverything(on: disk)
  }

  @Test func aRecordTakesOneReadCall() throws {
    let disk = SimulatedDisk(try crashedStore())
    let store = try open(disk)
    var lookups: [SimulatedDisk.Lookup] = []
    let file = try #require(try store.info(forKey: "first")?.file)
    disk.interceptLookups {
      lookups.append($0)
      return .proceed
    }
    #expect(try store.load([String: Int].self, forKey: "first") == ["v": 1])
    #expect(Array(lookups.drop { $0 != .open(file) }) == [.open(file), .read(count: 4097)])
  }

  @Test func aReadErrorDuringRecoveryLosesNothing() throws {
    try failingEachLookup(from: crashedStore()) {
      try open($0).close()
    } then: { disk, _, comment in
      try expectEverything(on: disk, comment)
    }
  }

  @Test func aRebuildThatMeetsAReadErrorFailsOrIsComplete() throws {
    try failingEachLookup(from: crashedStore(), rebuild) { disk, error, comment in
      if error != nil { try rebuild(disk) }
      try expectEverything(on: disk, comment)
    }
  }

  @Test func anUnreadableFileIsNotInspectedAsMissing() throws {
    let disk = SimulatedDisk(try crashedStore())
    try open(disk).close()
    try failingEachLookup(from: disk.state) {
      let inspection = try open($0).inspect(key: "first")
      #expect(inspection.nonce != nil && inspection.problem == nil)
    } then: { _, _, _ in
    }
  }

  @Test func anUnreadableKeyDoesNotEndAnUnfinishedCreation() throws {
    let unfinished = SimulatedDisk()
    unfinished.intercept { $0 == .fsync(purpose: "commit") ? .kill : .proceed }
    #expect(failure { try open(unfinished) } != nil)
    let disk = SimulatedDisk(unfinished.state)
    disk.interceptLookups { $0 == .open("store.key") ? .fail(EIO) : .proceed }
    #expect(failure { try open(disk) }?.code == .keyUnreadable)
    disk.interceptLookups { _ in .proceed }
    #expect(try open(disk).verify().isSound)
  }

  @Test func destroyingSaysWhenTheDirectoryRemains() throws {
    let disk = SimulatedDisk(try crashedStore())
    disk.intercept { $0 == .removeDirectory ? .fail(EIO) : .proceed }
    let error = failure {
      try SecureStore.destroy(at: directory, keyFile: keyFile, options: options(on: disk))
    }
    #expect(error?.message.hasPrefix("The store and its key are destroyed") == true)
  }

  /// A file whose owner is unknown is opened again, to have every owner's key tried on it.
  @Test(arguments: [false, true]) func aRebuildLearnsTheOwnersFromThePages(losesHead: Bool) throws {
    let disk = SimulatedDisk()
    let store = try open(disk)
    let files = try owners.map { owner in
      try store.records(ownedBy: owner).save(1, forKey: "own")
      return try store.records(ownedBy: owner).inspect(key: "own").file
    }
    try store.close()
    if losesHead { try Directory("/data/store/catalog", on: disk.startProcess()).remove("head") }
    var opened: [String] = []
    disk.interceptLookups {
      if case .open(let name) = $0, files.contains(name) { opened.append(name) }
      return .proceed
    }
    try rebuild(disk)
    #expect(opened.sorted() == files.sorted())
    #expect(try open(disk).status().recordCount == owners.count)
  }

  @Test(arguments: [false, true]) func filesAreSyncedOneByOneWhereABulkSyncDoesNothing(rebuilds: Bool) throws
  {
    let disk = SimulatedDisk(syncsInBulk: false)
    let store = try open(disk)
    try store.transaction { for index in 0..<100 { try $0.save(index, forKey: "\(index)") } }
    try store.close()
    if rebuilds { try rebuild(disk) }
    let survivor = try open(SimulatedDisk(disk.state.afterLosingEverythingUnsynced))
    #expect(try survivor.keys().count == 100 && survivor.verify().isSound)
  }
}
