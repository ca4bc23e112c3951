import DiskSimulator
import Primitives
import StorageEngine
import TestSupport
import Testing

/// Files that are kept to be written over must not be what fills the disk.
struct SpareTests {
  private let place: SimulatedPlace

  init() throws { place = try SimulatedPlace() }

  private var fileCount: Int {
    place.disk.state.cache.files(below: place.storePath).keys.count { $0.hasSuffix(".enc") }
  }

  @Test func aDeleteGivesItsSpaceBackAtOnce() throws {
    let database = try place.open()
    defer { database.close() }
    let before = fileCount
    try database.put("key", 1)
    try database.write { try $0.delete(Address(.record, key: "key")) }
    #expect(fileCount == before)
  }

  /// One document goes into a frame, and the other is too large for one.
  @Test(arguments: [6_000, 30_000]) func aFullDiskTakesThem(byteCount: Int) throws {
    let database = try place.open()
    defer { database.close() }
    try database.put("key", 1)
    let before = fileCount
    try database.put("key", 2)
    try #require(fileCount == before + 1)
    place.disk.limitSpace(toBlocks: 0)
    let document = Bytes(repeating: UInt8(ascii: "1"), count: byteCount)
    let error = failure { try database.write { try $0.write(document, to: Address(.record, key: "new")) } }
    #expect(error?.code == .diskFull && fileCount == before)
    #expect(try database.numbers() == ["key": 2])
  }

  @Test func soDoesAClosingThatFindsItFull() throws {
    let database = try place.open()
    let large = Bytes(repeating: UInt8(ascii: "1"), count: 6_000)
    try database.write { try $0.write(large, to: Address(.record, key: "key")) }
    let before = fileCount
    try database.put("key", 2)
    try #require(fileCount == before + 1)
    place.disk.limitSpace(toBlocks: 0)
    database.close()
    #expect(place.warnings == ["disk_full"] && fileCount == before)
  }
}
