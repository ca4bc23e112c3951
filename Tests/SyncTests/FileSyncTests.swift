import Foundation
import Profiles
import SecureStorage
import TestSupport
import Testing

@testable import Sync

/// What needs change sets of format 2: stored files and private records.
@Suite struct FileSyncTests {
  let folder: Folder
  let first: Device
  let second: Device
  let video = Data((0..<300_000).map { UInt8($0 % 251) })

  init() throws {
    folder = try Folder()
    (first, second) = try folder.pair()
  }

  @Test func aFileIsSentOnceAndErasedEverywhere() throws {
    try first.store.saveFile(from: .data(video), forKey: "video")
    try syncAll([first, second])
    #expect(try second.store.loadFile(forKey: "video") == video)
    try first.put("note", "1")
    try syncAll([first, second])
    #expect(try folder.files.values.count { $0.count > video.count } == 1)
    try second.store.erase(keys: ["video"])
    try syncAll([second, first])
    #expect(try first.replicator.reading { try $0.catalog.entities(of: Keyspaces.chunk).take().isEmpty })
    #expect(try folder.files.values.allSatisfy { $0.count < video.count })
  }

  @Test func theFileThatLostAConflictKeepsItsBytes() throws {
    try first.store.saveFile(from: .data(video), forKey: "video")
    try second.store.saveFile(from: .data(Data([1])), forKey: "video")
    try syncAll([first, second])
    let winner = try first.store.loadFile(forKey: "video")
    try first.replicator.resolve(
      key: "video", keeping: #require(first.replicator.conflicts().first).versions[1].name)
    try syncAll([first, second])
    for device in [first, second] {
      #expect(try device.store.loadFile(forKey: "video") == (winner == video ? Data([1]) : video))
      #expect(
        try device.replicator.reading { try $0.catalog.entities(of: Keyspaces.chunk).take().count } == 1)
    }
  }

  /// How many times the remote holds a file of the video's size.
  func copies(in folder: Folder) throws -> Int {
    try folder.files.values.map { $0.count / video.count }.reduce(0, +)
  }

  @Test func aConflictAndItsResolutionSendNoFileAgain() throws {
    let other = Data(video.reversed())
    try first.store.saveFile(from: .data(video), forKey: "video")
    try second.store.saveFile(from: .data(other), forKey: "video")
    try syncAll([first, second])
    #expect(try copies(in: folder) == 2)
    let winner = try first.store.loadFile(forKey: "video")
    try first.replicator.resolve(
      key: "video", keeping: #require(first.replicator.conflicts().first).versions[1].name)
    try syncAll([first, second])
    #expect(try copies(in: folder) == 2)
    #expect(try second.store.loadFile(forKey: "video") == (winner == video ? other : video))
  }

  @Test(arguments: [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]])
  func devicesThatAllTrustEachOtherUploadAFileOnce(order: [Int]) throws {
    let folder = try Folder()
    let all = try folder.devices(3)
    let devices = order.map { all[$0] }
    try devices[0].store.saveFile(from: .data(video), forKey: "video")
    for device in devices { #expect(try device.sync().notices == []) }
    try syncAll(devices)
    #expect(try copies(in: folder) == 1)
    for device in devices { #expect(try device.store.loadFile(forKey: "video") == video) }
  }

  @Test func aFileIsPassedOnOnceToADeviceThatCannotHearItsSender() throws {
    let third = try Device()
    try folder.join(third, with: [second])
    try syncAll([first, second, third])
    try first.store.saveFile(from: .data(video), forKey: "video")
    try syncAll([first, second, third])
    #expect(try third.store.loadFile(forKey: "video") == video)
    #expect(try copies(in: folder) == 2)
  }

  @Test func aRevertedFileThatThePeerHasDroppedIsSentAgainByItself() throws {
    try first.store.keepHistory(withPrefix: "", days: 1)
    for content in [video, Data([1])] {
      try first.store.saveFile(from: .data(content), forKey: "video")
      try syncAll([first, second])
    }
    try first.store.revert(forKey: "video")
    #expect(try !first.sync().sentSnapshot)
    #expect(try second.sync().notices == [])
    #expect(try second.store.loadFile(forKey: "video") == video)
  }

  @Test func devicesThatEachDroppedWhatTheOtherKeptAskForIt() throws {
    let other = Data(video.reversed())
    try first.store.saveFile(from: .data(video), forKey: "video")
    try second.store.saveFile(from: .data(other), forKey: "video")
    try syncAll([first, second])
    for (index, device) in [first, second].enumerated() {
      try device.replicator.resolve(
        key: "video", keeping: #require(device.replicator.conflicts().first).versions[index].name)
    }
    try first.put("later", "1")
    try first.sync()
    let report = try second.sync()
    #expect(report.notices.map(\.code) == [.changeSetIncomplete])
    #expect(report.waiting == [WaitingChange(key: "video", owner: nil, cause: .file)])
    #expect(try second.replicator.waitingChanges() == report.waiting)
    #expect(try second.get("later") == "1")
    #expect(try second.replicator.shares().first?.waiting == 1)
    try syncAll([first, second])
    #expect(try copies(in: folder) == 4)
    #expect(try first.store.loadFile(forKey: "video") == second.store.loadFile(forKey: "video"))
    for device in [first, second] {
      #expect(
        try device.replicator.reading { try $0.catalog.entities(of: Keyspaces.chunk).take().count } == 2)
      #expect(try device.sync().notices == [] && device.replicator.waitingChanges() == [])
    }
  }

  /// Three devices, of which the second has passed on the first's video without its bytes.
  func meshWithARelayedFile() throws -> (folder: Folder, devices: [Device], upload: URL) {
    let folder = try Folder()
    let devices = try folder.devices(3)
    try devices[0].store.saveFile(from: .data(video), forKey: "video")
    let upload = try folder.file(devices[0].sync().sentChangeSet, of: devices[0])
    try devices[1].put("note", "1")
    try devices[1].sync()
    return (folder, devices, upload)
  }

  @Test func aLateUploadHoldsUpOnlyItsRecordAndIsAskedForOnce() throws {
    let (folder, devices, upload) = try meshWithARelayedFile()
    try FileManager.default.moveItem(at: upload, to: folder.scratch["late"])
    for number in 0..<3 {
      try devices[2].put("own", "\(number)")
      #expect(try devices[2].sync().notices.map(\.code) == [.changeSetIncomplete])
    }
    #expect(try devices[2].get("note") == "1")
    #expect(try !devices[1].sync().sentSnapshot)
    #expect(try devices[2].sync().notices == [])
    #expect(try devices[2].store.loadFile(forKey: "video") == video)
    try FileManager.default.moveItem(at: folder.scratch["late"], to: upload)
    try syncAll(devices)
    #expect(try copies(in: folder) == 2)
  }

  @Test func aRevokedDevicesFilesStillReachTheOthers() throws {
    let (folder, devices, _) = try meshWithARelayedFile()
    try devices[1].replicator.revoke(devices[0].identity, in: "home")
    try devices[1].sync()
    try devices[2].sync()
    #expect(try devices[2].store.loadFile(forKey: "video") == video)
    withExtendedLifetime(folder) {}
  }

  @Test func aFileThatIsErasedWhileItIsWantedIsWantedNoMore() throws {
    let (folder, devices, upload) = try meshWithARelayedFile()
    try FileManager.default.removeItem(at: upload)
    try devices[2].sync()
    try devices[0].store.erase(keys: ["video"])
    try syncAll(devices)
    #expect(try devices[2].replicator.shares().first?.waiting == 0)
    #expect(try copies(in: folder) == 0)
  }

  @Test func aFileUnderAPrefixThatIsErasedIsWantedNoMore() throws {
    let (folder, devices, upload) = try meshWithARelayedFile()
    try FileManager.default.removeItem(at: upload)
    #expect(try devices[2].sync().notices.first?.message.contains(#""video""#) == true)
    _ = try devices[2].store.erase(ErasureRequest(matching: Query(prefix: "vid")))
    #expect(try devices[2].sync().notices == [])
    withExtendedLifetime(folder) {}
  }

  @Test func aFileWhoseSenderIsRevokedStopsWaitingBeforeTheNextSync() throws {
    let (folder, devices, upload) = try meshWithARelayedFile()
    try FileManager.default.removeItem(at: upload)
    #expect(try devices[2].sync().waiting.map(\.cause) == [.file])
    try devices[2].replicator.revoke(devices[1].identity, in: "home")
    #expect(try devices[2].replicator.waitingChanges() == [])
    #expect(try devices[2].replicator.shares().first?.waiting == 0)
    withExtendedLifetime(folder) {}
  }

  @Test func aDeviceKeepsItsOwnCopyOfAFileThatAnotherStoredToo() throws {
    let folder = try Folder()
    let devices = try folder.devices(3).sorted { try $0.identity.id < $1.identity.id }
    let (own, relay, rival) = (devices[0], devices[1], devices[2])
    func storeOnRival(_ content: Data, hiding others: [URL]) throws -> URL {
      try rival.store.saveFile(from: .data(content), forKey: "video")
      let upload = try hiding(others) { try folder.file(rival.sync().sentChangeSet, of: rival) }
      try relay.sync()
      return upload
    }
    func hiding<Result>(_ files: [URL], _ body: () throws -> Result) throws -> Result {
      for file in files {
        try FileManager.default.moveItem(at: file, to: file.appendingPathExtension("late"))
      }
      let result = try body()
      for file in files {
        try FileManager.default.moveItem(at: file.appendingPathExtension("late"), to: file)
      }
      return result
    }
    try own.store.saveFile(from: .data(video), forKey: "video")
    var unseen = [try folder.file(own.sync().sentChangeSet, of: own)]
    var late = [try storeOnRival(video, hiding: unseen)]
    unseen.append(try folder.file(relay.replicator.shares().first?.lastSent, of: relay))
    late.append(try storeOnRival(Data([1]), hiding: unseen))
    try hiding(late) { for device in [own, relay, own] { try device.sync() } }
    #expect(try own.store.verify().isSound)
    #expect(try own.replicator.conflicts().count == 1)
  }

  @Test func aPeersOverwriteIsKeptInHistory() throws {
    try second.store.keepHistory(withPrefix: "", days: 1)
    for value in ["1", "2"] {
      try first.put("k", value)
      try syncAll([first, second])
    }
    try second.store.revert(forKey: "k")
    #expect(try second.get("k") == "1")
  }

  @Test func heldPrivateRecordsKeepTheirKeyAndAPasswordChangeStillArrives() throws {
    let (user, old, new) = try (
      first.register("ada@example.org"), Secret("Correct-horse-1"), Secret("Another-horse-2")
    )
    _ = try first.accounts.enablePrivateRecords(for: user, password: old)
    try first.accounts.login(email: "ada@example.org", with: .password(old)).privateRecords().save(
      1, forKey: "a")
    try syncAll([first, second])
    try second.store.addHold(Hold("case", user: user))
    try first.accounts.changePassword(of: user, from: old, to: new)
    try first.sync()
    #expect(try second.sync().waiting == [])
    try first.accounts.erasePrivateRecords(of: user)
    try syncAll([first, second])
    #expect(
      try second.accounts.login(email: "ada@example.org", with: .password(new)).privateRecords().text("a")
        == "1")
    try second.store.removeHold(named: "case")
    for _ in 0..<2 { try syncAll([first, second]) }
    #expect(try second.accounts.privateRecordCount(of: user) == nil)
  }

  @Test func privateRecordsOpenOnBothDevicesEvenIfEachMadeAKey() throws {
    let (user, password) = try (first.register("ada@example.org"), Secret("Correct-horse-1"))
    func records(on device: Device) throws -> StoreAccess {
      try device.accounts.login(email: "ada@example.org", with: .password(password)).privateRecords()
    }
    try syncAll([first, second])
    for (key, device) in [("a", first), ("b", second)] {
      _ = try device.accounts.enablePrivateRecords(for: user, password: password)
      try records(on: device).save("marmalade", forKey: key)
    }
    try syncAll([first, second])
    for device in [first, second] {
      #expect(try ["a", "b"].map(records(on: device).text) == [#""marmalade""#, #""marmalade""#])
      #expect(try !device.holds("marmalade"))
    }
    #expect(try !folder.plaintext(for: [first, second]).contains("marmalade"))
    try first.accounts.erase(user)
    try syncAll([first, second])
    #expect(try second.replicator.reading { try $0.catalog.entities(of: .record).take().isEmpty })
  }
}
