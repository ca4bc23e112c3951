import DiskSimulator
import Foundation
import Primitives
import TestSupport
import Testing

/// The simulator is as harsh as it claims to be, and no harsher.
struct SimulatedDiskTests {
  private let disk = SimulatedDisk()
  private let process: SimulatedProcess
  private let directory: Directory

  init() throws {
    process = disk.startProcess()
    directory = try Directory.creating("/d", on: process)
  }

  private func crashImages() -> Set<[String: Bytes]> {
    var random = SeededGenerator(seed: 1)
    return Set((0..<400).map { _ in disk.state.afterPowerLoss(using: &random).cache.files(below: "/d") })
  }

  private func durableFile(_ name: String, _ bytes: Bytes) throws -> File {
    try directory.install(bytes, as: name, via: "temporary", replacing: true, purpose: "test")
    return try directory.open(name, for: .updating)
  }

  @Test func syncingAFileDoesNotSaveItsName() throws {
    try directory.create("f", holding: [1]).fsync("test")
    #expect(crashImages() == [[:], ["f": [1]]])
    try directory.fsync("test")
    #expect(crashImages() == [["f": [1]]])
  }

  @Test func aRenameIsAtomicButCanOvertakeTheContent() throws {
    _ = try durableFile("f", [1])
    try directory.create("new", holding: [2])
    try directory.rename("new", to: "f", replacing: true)
    let contents = Set(crashImages().map { $0["f"] })
    #expect(contents.isSuperset(of: [[1], [2], []]) && !contents.contains(nil))
  }

  @Test func writesAreTornAndReorderedWithoutHarmToOtherBytes() throws {
    let file = try durableFile("f", [0, 0, 0, 0, 0, 0])
    try file.write([1, 1], at: 1)
    try file.write([2], at: 4)
    let contents = crashImages().compactMap { $0["f"] }
    #expect(contents.contains([0, 0, 0, 0, 2, 0]))
    #expect(contents.contains { $0[1] == 1 && $0[2] == 0 })
    #expect(contents.allSatisfy { $0[0] == 0 && $0[3] == 0 && $0[5] == 0 })
  }

  @Test func aFailedSyncIsForgotten() throws {
    let file = try durableFile("f", Bytes(repeating: 0, count: 20))
    for offset in 0..<20 { try file.write([1], at: offset) }
    disk.intercept { _ in .fail(EIO) }
    #expect(failure { try file.fsync("test") }?.code == .syncFailed)
    disk.intercept { _ in .proceed }
    try file.fsync("test")
    #expect(try file.read(count: 20) == Bytes(repeating: 1, count: 20))
    #expect(crashImages().allSatisfy { $0["f"]?.contains(0) == true })
  }

  @Test func aFullDiskStillOverwrites() throws {
    let file = try durableFile("f", [1])
    disk.limitSpace(toBlocks: 0)
    try file.write([2], at: 4095)
    #expect(failure { try file.write([3], at: 4096) }?.code == .diskFull)
    #expect(failure { try directory.create("g", holding: [1]) }?.code == .diskFull)
  }

  @Test func theSeedOrdersAWriteAndASyncOnTwoThreads() throws {
    func calls(seed: UInt64) throws -> [SimulatedDisk.Call] {
      let disk = SimulatedDisk(seed: seed)
      let directory = try Directory("/", on: disk.startProcess())
      var calls: [SimulatedDisk.Call] = []
      disk.intercept {
        calls.append($0)
        return .proceed
      }
      let work = directory.system.startInBackground { try directory.create("f", holding: [1]) }
      try directory.fsync("test")
      try work.wait()
      return calls
    }
    let runs = try (0..<100).map(calls)
    #expect(try runs == (0..<100).map(calls))
    #expect(Set(runs.map { $0.firstIndex(of: .fsync(purpose: "test")) }) == [0, 1, 2])
  }

  @Test func aKillFreesLocksAndKeepsTheCache() throws {
    let file = try directory.create("f", holding: [1])
    #expect(try file.tryLock(byte: 0, .exclusive))
    process.kill()
    #expect(failure { try file.write([2]) } != nil)
    let survivor = try Directory("/d", on: disk.startProcess()).open("f", for: .updating)
    #expect(try survivor.tryLock(byte: 0, .exclusive) && survivor.read(count: 9) == [1])
    #expect(disk.state.afterLosingEverythingUnsynced.cache.files(below: "/d").isEmpty)
  }
}
