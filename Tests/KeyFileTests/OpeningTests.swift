import Foundation
import KeyFile
import Primitives
import TestSupport
import Testing

@Suite struct OpeningTests {
  let place: KeyPlace

  init() throws { place = try KeyPlace() }

  @Test func aNewKeyFileIsPrivateAndOpensToTheSameKey() throws {
    let created = try place.create()
    let before = try place.scratch.contents()
    let opened = try place.open()
    #expect(opened.spelled == created.spelled)
    #expect(opened.generations.map(\.number) == [1])
    #expect(opened.generations.first?.createdAt == place.clock.now)
    #expect(opened.slots == created.slots)
    #expect(opened.serial == 1)
    #expect(try MasterKeys.storeID(place.context) == place.storeID)
    #expect(try place.permissions(of: "keys") == 0o700)
    #expect(try place.permissions(of: place.name) == 0o600)
    #expect(Array(before.keys) == [place.name])
    #expect(try place.scratch.contents() == before)
    #expect(place.warnings.withLock { $0.isEmpty })
  }

  @Test func anImportedKeyIsTheFirstGenerationAndIsNotStoredOpenly() throws {
    let key = Random.bytes(32)
    try place.create(masterKey: Secret(bytes: key))
    #expect(try place.open().spelled == [1: key.hex])
    #expect(try place.read().firstRange(of: key) == nil)
  }

  @Test func creatingNeverReplaces() throws {
    try place.create()
    #expect(try place.refusal { try place.create() }?.code == .alreadyExists)
    try place.link("dangling", to: "absent")
    #expect(try place.refusal { try place.at("dangling").create() }?.code == .alreadyExists)
  }

  @Test func ofManyCreatorsAtOnceExactlyOneWins() throws {
    let results = race(8) { [place] _ in
      try MasterKeys.create(place.context, storeID: UUID(), slot: .file, masterKey: nil)
    }
    let winners = results.compactMap { try? $0.get() }
    #expect(try winners.map(\.spelled) == [place.open().spelled])
    #expect(results.compactMap { failure(of: $0.get)?.code } == Array(repeating: .alreadyExists, count: 7))
    #expect(try place.scratch.contents().count == 1)
  }

  @Test func missingIsNotUnreadable() throws {
    #expect(try place.refusal { try place.open() }?.code == .keyMissing)
    try place.link("dangling", to: "absent")
    #expect(failure { try place.at("dangling").open() }?.code == .keyMissing)
    try place.link("loop", to: "loop")
    mkfifo(place.scratch["fifo"].path, 0o600)
    mkdir(place.scratch["folder"].path, 0o700)
    for name in ["loop", "fifo", "folder"] {
      #expect(failure { try place.at(name).open() }?.code == .keyUnreadable)
    }
  }

  @Test(arguments: [0o620, 0o602, 0o666] as [mode_t]) func aFileThatOthersCanWriteIsRefused(mode: mode_t)
    throws
  {
    try place.create()
    chmod(place.url.path, mode)
    let error = try place.refusal { try place.open() }
    #expect(error?.code == .keyExposed)
    #expect(error?.hint == "Run: chmod 600 \(place.url.path)")
  }

  @Test func aFileThatOthersCanReadOpensWithAWarning() throws {
    let odd = place.at("it's $here.key")
    try odd.create()
    chmod(odd.url.path, 0o640)
    #expect(try odd.open().serial == 1)
    let hints = odd.warnings.withLock { $0.map(\.hint) }
    #expect(hints == [#"Run: chmod 600 '\#(odd.scratch.url.path)/it'\''s $here.key'"#])
  }

  @Test func aKeyFileBehindASymbolicLinkOpensAndChangesInPlace() throws {
    try place.create()
    try place.link("secret", to: place.name)
    #expect(try place.at("secret").open().addGeneration() == 2)
    #expect(try place.open().generations.count == 2)
    #expect(
      try FileManager.default.destinationOfSymbolicLink(atPath: place.scratch["secret"].path) == place.name)
  }

  @Test(
    arguments: [true, false], ["store/k", "store/a/b/k", "other/../store/k", "alias/k", "pointer", "store"])
  func aKeyFileInsideTheStoreIsRefused(storeExists: Bool, name: String) throws {
    if storeExists { mkdir(place.scratch["store"].path, 0o700) }
    try place.link("alias", to: "store")
    try place.link("pointer", to: place.scratch["alias/k"].path)
    #expect(try place.refusal { try place.at(name).create() }?.code == .keyInsideStore)
    #expect(failure { try place.at(name).open() }?.code == .keyInsideStore)
  }

  @Test func aNameThatOnlyBeginsLikeTheStoreIsOutsideIt() throws {
    #expect(try place.at("store.key").create().serial == 1)
  }

  @Test func wipingDropsTheKeysForGood() throws {
    let keys = try place.create()
    keys.wipe()
    #expect(keys.key(generation: 1) == nil)
    #expect(failure { try keys.reload() }?.code == .locked)
    #expect(try place.refusal { try keys.addGeneration() }?.code == .locked)
    #expect(try place.refusal { try keys.addSlot(.file) }?.code == .locked)
    #expect(try place.refusal { try keys.destroy() }?.code == .locked)
  }
}
