import Foundation
import StoreTestSupport
import TestSupport
import Testing

@testable import Sync

/// What a remote that is faulty or dishonest, or a faulty peer, can and cannot do.
@Suite struct RemoteTests {
  let folder: Folder
  let sender: Device
  let receiver: Device

  init() throws {
    folder = try Folder()
    (sender, receiver) = try folder.pair()
  }

  func send(_ value: Int) throws -> URL {
    try sender.put("k", "\(value)")
    return try folder.file(sender.sync().sentChangeSet, of: sender)
  }

  func expectRefusal(_ code: StoreError.Code, saying words: String, _ comment: Comment? = nil) throws {
    let before = try receiver.get("k")
    let report = try receiver.sync()
    #expect(report.refusals.map(\.code) == [code], comment)
    #expect(report.refusals.first?.message.contains(words) == true, "\(report.refusals)")
    #expect(try report.received == 0 && receiver.get("k") == before, comment)
  }

  @Test func anAlteredChangeSetIsRefusedWhereverItWasAltered() throws {
    let file = try send(1)
    let sound = try Data(contentsOf: file)
    for offset in Array(stride(from: 0, to: Cover.length + 200, by: 16)) + [2000, sound.count - 1] {
      try ScratchStore.flip(file, at: offset)
      try expectRefusal(.changeSetRefused, saying: "altered", "at \(offset)")
      try sound.write(to: file)
    }
    try (sound + [0]).write(to: file)
    try expectRefusal(.changeSetRefused, saying: "altered")
    #expect(
      try receiver.store.auditEntries(matching: AuditQuery(types: [.syncRefused], isFlaggedOnly: true)).count
        > 20)
    try sound.write(to: file)
    #expect(try receiver.sync().received == 1)
  }

  @Test func aChangeSetThatHasHalfArrivedIsWaitedFor() throws {
    let file = try send(1)
    _ = try send(2)
    let sound = try Data(contentsOf: file)
    for length in [0, 11, Cover.length, sound.count / 2, sound.count - 1] {
      try sound.prefix(length).write(to: file)
      let report = try receiver.sync()
      #expect(
        report.refusals == [] && report.notices.map(\.code) == [.changeSetIncomplete] && report.received == 0)
    }
    try sound.write(to: file)
    #expect(try receiver.sync().receivedChangeSets == 2 && receiver.get("k") == "2")
  }

  @Test func aMissingChangeSetIsReportedUntilASnapshotReplacesIt() throws {
    try FileManager.default.removeItem(at: [send(1), send(2)][0])
    try expectRefusal(.changeSetMissing, saying: "missing")
    try sender.sync(snapshot: true)
    #expect(try receiver.sync().refusals == [] && receiver.get("k") == "2")
  }

  @Test func aReplayChangesNothing() throws {
    let old = try Data(contentsOf: send(1))
    let newest = try send(2)
    try receiver.sync()
    try old.write(to: newest)
    #expect(try receiver.sync().received == 0)
    try old.write(to: folder.file(sender.replicator.shares()[0].lastSent + 1, of: sender))
    try expectRefusal(.changeSetRefused, saying: "replay")

    // The sender is not misled into thinking that it has a twin.
    let identity = try sender.identity
    _ = try send(3)
    #expect(try sender.identity == identity && receiver.sync().received == 1)
  }

  @Test func aChangeSetOfAStrangerOrOfAnotherShareIsRefused() throws {
    let stranger = try Device()
    try folder.join(stranger, with: [])
    try stranger.replicator.trust(receiver.identity, in: "home")
    try sender.replicator.addShare("other", remote: folder.url.path)
    try sender.replicator.trust(receiver.identity, in: "other")
    let next = try sender.replicator.shares()[0].lastSent + 1
    for (device, share) in [(stranger, "home"), (sender, "other")] {
      try device.put("k", "666")
      for _ in 0..<next { try device.sync(share, snapshot: true) }
      try Data(contentsOf: folder.file(next, of: device, share: share)).write(
        to: folder.file(next, of: sender))
      try expectRefusal(.changeSetRefused, saying: "forged")
    }
  }

  @Test func aChangeSetFromAnotherHistoryIsRefused() throws {
    let last = try sender.replicator.share(named: "home").sending.last
    let fork = Link(number: last.number, hash: Link.start.hash)
    try folder.addChangeSet(changeLines(key: "k"), from: sender, to: receiver, after: fork)
    try expectRefusal(.changeSetRefused, saying: "does not follow")
  }

  @Test func aMalformedChangeSetIsRefusedWhole() throws {
    let (user, sound) = (UUID().text, changeLines(key: "x"))
    let endings = [
      "{", "7", #"{"kind":"audit-entry","value":{}}"#,
      changeLines("session", key: user, owner: #""\#(user)""#),
      changeLines("setting", key: "x"), changeLines("sync", key: "seed"), changeLines("owner", key: user),
      changeLines("user", key: user, owner: #""\#(user)""#, value: "{}"), changeLines(key: ""),
      changeLines(key: #"a\nb"#),
      changeLines(key: "x", owner: "1"), String(sound.prefix { $0 != "\n" }),
      sound.replacing(",7,1,", with: ",8,1,"),
      sound.replacing(#""erasures":0"#, with: #""erasures":-1"#),
      sound.replacing(#""revision":7"#, with: #""revision":6"#),
    ]
    for ending in endings {
      try folder.addChangeSet(changeLines(key: "k") + ending, from: sender, to: receiver)
      try expectRefusal(.changeSetRefused, saying: "malformed", "\(ending)")
    }
    try folder.addChangeSet(changeLines(key: "k"), from: sender, to: receiver)
    #expect(try receiver.sync().received == 1)
  }

  @Test(arguments: ["passwordHash", "passcodeHash"])
  func anAccountWhoseHashWouldTakeDaysToCheckIsRefused(field: String) throws {
    let elsewhere = try Device()
    let user = try elsewhere.register("ada@example.org")
    let stored = try elsewhere.replicator.reading { tables in
      Data(try tables.reader.document(of: #require(try tables.catalog.entities(of: Keyspaces.user).next())))
    }
    var account = try #require(JSONSerialization.jsonObject(with: stored) as? [String: Any])
    let hash = try #require(account["passwordHash"] as? String)
    func send(cost: Int) throws {
      account[field] = "\(hash.prefix(4))\(cost)\(hash.dropFirst(6))"
      let value = String(decoding: try JSONSerialization.data(withJSONObject: account), as: UTF8.self)
      try folder.addChangeSet(
        changeLines("user", key: user.text, owner: #""\#(user.text)""#, value: value), from: sender,
        to: receiver)
    }
    for cost in [17, 31] {
      try send(cost: cost)
      try expectRefusal(.changeSetRefused, saying: "malformed")
    }
    try send(cost: 16)
    #expect(try receiver.sync().received == 1)
  }

  @Test func otherFilesAreLeftAloneAndAFolderInAChangeSetsPlaceIsRefused() throws {
    let file = try send(1)
    let strays = [
      ".DS_Store", file.lastPathComponent.replacing(".changes", with: ".sync-conflict-1.changes"),
      "-.changes",
    ]
    for name in strays { try Data("x".utf8).write(to: folder.url.appending(path: name)) }
    try sender.sync(snapshot: true)
    #expect(try receiver.sync().received == 1 && Set(folder.files.keys).isSuperset(of: strays))
    try FileManager.default.createDirectory(
      at: folder.file(99, of: sender), withIntermediateDirectories: false)
    try expectRefusal(.changeSetRefused, saying: "not a regular file")
  }
}
