import DiskSimulator
import Foundation
import Primitives
import TestSupport
import Testing

@testable import KeyFile

@Suite struct ChangeTests {
  var place: KeyPlace

  init() throws { place = try KeyPlace() }

  @Test func oneSecretIsEnoughToRotateForEverySlot() throws {
    _ = try place.create(.cheap("one")).addSlot(.cheap("two"))
    let keys = try place.open(passphrase: "one")
    #expect(try keys.addGeneration() == 2)
    #expect(Set(keys.spelled.values).count == 2)
    #expect(try place.open(passphrase: "two").spelled == keys.spelled)
    #expect(keys.serial == 3)
  }

  @Test func aHandleTakesInAnothersRotation() throws {
    let (first, second) = (try place.create(), try place.open())
    _ = try first.addGeneration()
    #expect(second.key(generation: 2) == nil)
    try second.reload()
    #expect(second.spelled == first.spelled)
  }

  @Test func aRemovedSlotOpensNothingInLaterFiles() throws {
    let keys = try place.create()
    let removed = try #require(place.open().heldFile().pairs.values.first)
    _ = try keys.addSlot(.cheap("stays"))
    _ = try keys.removeSlot("file")
    _ = try keys.addGeneration()
    let file = try SealedKeyFile(parsing: Secret(bytes: place.read()))
    #expect(try file.entries.map { try removed.open($0.box) == nil } == [true])
    #expect(try place.read().firstRange(of: removed.privateHalf.withUnsafeBytes { Bytes($0) }) == nil)
  }

  @Test func aHandleThatCannotProveANewKeyAddsNone() throws {
    _ = try place.create().addSlot(.cheap("unknown to the other handle"))
    let keys = try place.open()
    _ = try keys.removeSlot("file")
    try keys.reload()
    #expect(try place.refusal { try keys.addGeneration() }?.code == .slotRemoved)
  }

  @Test func publicHalvesAreNotInTheOpen() throws {
    let keys = try place.create(.cheap("one"))
    #expect(try place.read().firstRange(of: keys.heldFile().contents.members[0].publicHalf) == nil)
  }

  @Test func slotsAreRemovedByIDOrByAKindThatIsClear() throws {
    let keys = try place.create()
    #expect(try place.refusal { try keys.removeSlot("file") }?.code == .lastSlot)
    #expect(try place.refusal { try keys.removeSlot("tpm") }?.code == .slotNotFound)
    let second = try keys.addSlot(.file)
    #expect(try place.refusal { try keys.removeSlot("file") }?.code == .invalidArgument)
    #expect(try keys.removeSlot(second.id.uppercased()) == second)
    for _ in 2...16 { _ = try keys.addSlot(.file) }
    #expect(try place.refusal { try keys.addSlot(.file) }?.code == .limitExceeded)
  }

  @Test func onlyRetiredKeysCanBeForgottenAndNumbersAreNotUsedAgain() throws {
    let keys = try place.create()
    _ = try (keys.addGeneration(), keys.addGeneration())
    #expect(try place.refusal { try keys.forget(generations: [1, 3]) }?.code == .invalidArgument)
    try keys.forget(generations: [1, 2])
    #expect(keys.key(generation: 1) == nil)
    #expect(try keys.addGeneration() == 4)
    #expect(try place.open().generations.map(\.number) == [3, 4])
  }

  @Test func theFullestKeyFileStillParses() throws {
    var generations = Generations(first: try .random(), at: place.clock.now)
    for _ in 2...1024 { try generations.add(.random(), at: place.clock.now) }
    #expect(failure { try generations.add(.random(), at: place.clock.now) }?.code == .limitExceeded)
    let members = try (0..<16).map { _ in
      try NewSlot.custom(PaddingWrapper(length: 8000)).make(storeID: place.storeID, context: place.context)
        .member
    }
    let image = try KeyFileContents(
      storeID: place.storeID, serial: 1, members: members, generations: generations
    ).sealed()
    #expect(try SealedKeyFile(parsing: image).entries.count == 16)
  }

  @Test(arguments: [("keys/store.key", 0o400), ("keys", 0o500)] as [(String, mode_t)])
  func whatIsWriteProtectedStaysAsItIs(name: String, mode: mode_t) throws {
    try place.create()
    chmod(place.scratch[name].path, mode)
    defer { chmod(place.scratch[name].path, 0o700) }
    let keys = try place.open()
    #expect(try place.refusal { try keys.addGeneration() }?.code == .permissionDenied)
    #expect(try place.refusal { try keys.addSlot(.file) }?.code == .permissionDenied)
    #expect(try place.refusal { try keys.destroy() }?.code == .permissionDenied)
    #expect(keys.generations.count == 1)
  }

  @Test(.enabled(if: geteuid() == 0, "only root can give a file away"))
  func rootDoesNotTakeAKeyFileFromItsOwner() throws {
    try place.create()
    chown(place.url.path, 65534, 65534)
    let keys = try place.open()
    #expect(try place.refusal { try keys.addGeneration() }?.hint == "Run this as its owner.")
  }

  @Test func aFileSwappedUnderAHandleIsNeitherUsedNorChanged() throws {
    let keys = try place.create()
    let old = try place.read()
    _ = try keys.addGeneration()
    let held = keys.spelled
    try place.write(old)
    #expect(try place.refusal { try keys.addGeneration() }?.code == .keyOutdated)

    let diverging = try place.open()
    _ = try (diverging.addGeneration(), diverging.addGeneration())
    #expect(failure { try keys.reload() }?.code == .keyOutdated)

    let stranger = try KeyPlace()
    try stranger.create()
    try place.write(stranger.read())
    #expect(try place.refusal { try keys.destroy() }?.code == .wrongKey)
    #expect(keys.spelled == held)
  }

  @Test func changesSideBySideLoseNothing() throws {
    try place.create()
    let shared = try place.open()
    let results = race(6) { [place] index in
      let keys = index < 2 ? shared : try place.open()
      return try (0..<5).map { _ in
        let number = try keys.addGeneration()
        return (number, keys.spelled[number])
      }
    }
    let added = try results.flatMap { try $0.get() }
    let final = try place.open().spelled
    #expect(added.map(\.0).sorted() == Array(2...31))
    #expect(added.allSatisfy { final[$0.0] == $0.1 })
    #expect(try place.scratch.contents().count == 1)
  }

  @Test mutating func aChangeUnderWayMakesOthersBusyButNotReaders() throws {
    place.wait = .milliseconds(10)
    let (holder, other) = (try place.create(), try place.open())
    let seen = try holder.whileLocked { [place] _, _ in
      (failure { try other.addGeneration() }?.code, try place.open().serial)
    }
    #expect(seen == (.busy, 1))
    #expect(try other.addGeneration() == 2)
  }

  @Test(arguments: [.create, .write, .fsync(purpose: "key file content"), .rename] as [SimulatedDisk.Call])
  mutating func aFailedCallLeavesTheOldFileAndNoDebris(failing: SimulatedDisk.Call) throws {
    let disk = SimulatedDisk()
    place.fileSystem = disk.startProcess()
    let keys = try place.create()
    disk.intercept { $0 == failing ? .fail(ENOSPC) : .proceed }
    #expect(failure { try keys.addGeneration() }?.systemCode == ENOSPC)
    #expect(keys.key(generation: 2) == nil)
    #expect(try place.open().serial == 1)
    #expect(try KeyFileOnDisk(place.context).directory.names() == ["store.key"])
  }

  @Test mutating func aKeyThatMayNotBeDurableIsNotHandedOut() throws {
    let disk = SimulatedDisk()
    place.fileSystem = disk.startProcess()
    let keys = try place.create()
    disk.intercept { $0 == .fsync(purpose: "key file name") ? .fail(EIO) : .proceed }
    #expect(failure { try keys.addGeneration() }?.code == .syncFailed)
    #expect(keys.generations.map(\.number) == [1])
    let other = place.at("keys/other.key")
    #expect(failure { try other.create() }?.code == .syncFailed)
    #expect(try KeyFileOnDisk(place.context).directory.names() == ["store.key"])
  }

  @Test mutating func destroyingAlsoRemovesWhatAKilledChangeLeft() throws {
    let disk = SimulatedDisk()
    place.fileSystem = disk.startProcess()
    let killed = try place.create()
    disk.intercept { $0 == .rename ? .kill : .proceed }
    #expect(failure { try killed.addGeneration() } != nil)
    disk.intercept { _ in .proceed }
    place.fileSystem = disk.startProcess()
    let directory = try KeyFileOnDisk(place.context).directory
    #expect(try directory.names().count == 2)
    let keys = try place.open()
    try keys.destroy()
    #expect(try directory.names().isEmpty)
    #expect(keys.key(generation: 1) == nil)
  }
}
