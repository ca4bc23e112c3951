import Foundation
import Primitives
import TestSupport
import Testing

/// The memory file system must behave as the real one does, so each test runs on both.
struct FileSystemTests {
  private let scratch: Scratch

  init() throws { scratch = try Scratch() }

  private func directory(inMemory: Bool) throws -> Directory {
    try Directory.creating(scratch["a/b"].path, on: inMemory ? MemoryFileSystem() : LinuxFileSystem())
  }

  @Test(arguments: [false, true]) func contentIsWrittenReadAndResized(inMemory: Bool) throws {
    let file = try directory(inMemory: inMemory).create("f", holding: [1, 2, 3])
    try file.write([9, 8], at: 5)
    try file.write([7], at: 1)
    #expect(try file.read(count: 100) == [1, 7, 3, 0, 0, 9, 8])
    #expect(try file.read(count: 4, at: 50) == [])
    try file.truncate(to: 2)
    try file.truncate(to: 4)
    #expect(try file.read(count: 100, at: 1) == [7, 0, 0])
    #expect(try file.status().permissions == 0o600)
    #expect(failure { try file.directory.open("f", for: .reading).write([1]) }?.systemCode == EBADF)
  }

  @Test(arguments: [false, true]) func namesAreExclusiveAndOpenFilesOutliveThem(inMemory: Bool) throws {
    let directory = try directory(inMemory: inMemory)
    let old = try directory.create("old", holding: [1])
    try directory.create("new", holding: [2])
    #expect(failure { try directory.open("old", for: .creating) }?.systemCode == EEXIST)
    #expect(failure { try directory.rename("new", to: "old", replacing: false) }?.systemCode == EEXIST)
    try directory.rename("new", to: "old", replacing: true)
    #expect(try directory.names() == ["old"])
    #expect(try directory.open("old", for: .reading).read(count: 9) == [2])
    #expect(try old.read(count: 9) == [1])
    #expect(try old.status().linkCount == 0)
    #expect(try directory.openIfPresent("new", for: .reading) == nil)
  }

  @Test(arguments: [false, true]) func directoriesRefuseWhatLinuxRefuses(inMemory: Bool) throws {
    let directory = try directory(inMemory: inMemory)
    let system = directory.system
    try directory.create("f", holding: [])
    #expect(throws: Errno(EEXIST)) { try system.makeDirectory(directory.path) }
    #expect(throws: Errno(ENOENT)) { try system.makeDirectory(directory.path(of: "x/y")) }
    #expect(throws: Errno(ENOTDIR)) { try system.openDirectory(directory.path(of: "f")) }
    #expect(throws: Errno(ENOTEMPTY)) { try system.removeDirectory(directory.path) }
    #expect(try system.resolve(directory.path(of: "../b/./f")) == system.resolve(directory.path(of: "f")))
    try directory.remove("f")
    try system.removeDirectory(directory.path)
    #expect(failure { try directory.create("g", holding: []) }?.systemCode == ENOENT)
  }

  @Test(arguments: [false, true]) func locksBelongToDescriptors(inMemory: Bool) throws {
    let directory = try directory(inMemory: inMemory)
    let first = try directory.create("lock", holding: [])
    do {
      let second = try directory.open("lock", for: .updating)
      #expect(try first.tryLock(byte: 0, .shared) && second.tryLock(byte: 0, .shared))
      #expect(try !first.tryLock(byte: 0, .exclusive))
      #expect(try second.tryLock(byte: 1, .exclusive))
      #expect(try !first.tryLock(byte: 1, .shared))
      #expect(try first.isLockedByAnother(byte: 1) && !second.isLockedByAnother(byte: 1))
    }
    // A child that another test is starting holds the real descriptor until it has called exec.
    #expect(try first.lock(byte: 0, .exclusive, until: Deadline(after: .seconds(60))))
    #expect(try !first.isLockedByAnother(byte: 1))
  }
}
