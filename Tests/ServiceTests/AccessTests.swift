import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@testable import Service

/// Who reaches what.
struct AccessTests {
  private let clinic: Clinic

  init() throws { clinic = try Clinic() }

  @Test(arguments: ["never", "failed", "logout", "expired", "ended", "replaced", "malformed"])
  func noMethodWorksWithoutALiveSession(how: String) throws {
    for method in Service.methodNames where method != "login" {
      let client = try clinic.connect(as: ["never", "failed"].contains(how) ? nil : "ada")
      switch how {
      case "logout": try client.call("logout")
      case "malformed": try client.call("login", #"{"user":"bob"}"#)
      case "expired": clinic.clock.advance(by: .seconds(301))
      case "ended": try clinic.accounts.endSessions(of: clinic.ada)
      case "failed" where method == "put", "replaced":
        clinic.clock.advance(by: .seconds(61))
        #expect(try client.ask(Client.login(method.lowercased(), password: "wrong")).number == 8)
      default: break
      }
      let answer = try client.call(method)
      #expect(["login_required", "session_expired"].contains(answer.code), "\(method): \(answer)")
    }
  }

  @Test func aSessionReachesOnlyItsOwnRecords() throws {
    try clinic.store.save("the operator's", forKey: "k")
    let (ada, bob) = (try clinic.connect(as: "ada"), try clinic.connect(as: "bob"))
    try bob.call("watch")
    try ada.call("put", #"{"key":"k","value":"Ada's"}"#)
    #expect(try bob.call("get", #"{"key":"k"}"#).result == "null")
    #expect(try bob.call("list")["records"]?.spelling == "[]")
    #expect(try bob.call("count")["count"]?.integer == 0)
    #expect(try bob.call("delete", #"{"key":"k"}"#)["deleted"]?.bool == false)
    #expect(try bob.call("whoami")["email"]?.string == "bob@example.org")
    #expect(try ada.call("get", #"{"key":"k"}"#)["value"]?.string == "Ada's")
    let reads = try clinic.entries(.dataAccessed).filter { $0.keys == ["k"] }
    #expect(reads.map(\.actor) == [clinic.ada.text])
  }

  @Test func grantsBindAConnectionFromTheMomentTheyChange() throws {
    try clinic.store.save(1, forKey: "shared/1")
    let (client, watcher) = (try clinic.connect(as: "ada"), try clinic.connect(as: "ada"))
    let (key, put) = (#"{"key":"shared/1"}"#, #"{"key":"shared/1","value":2}"#)
    try watcher.call("watch")
    try clinic.accounts.grant(.read, on: "shared/", to: clinic.ada)
    #expect(try watcher.next().json["params"]?["changes"]?.spelling == "[]")
    #expect(try client.call("get", key)["value"]?.integer == 1)
    #expect(try client.call("put", put).number == 8 && client.call("delete", key).number == 8)
    #expect(try client.call("batch", #"{"operations":[{"op":"delete","key":"shared/1"}]}"#).number == 8)
    try client.call("beginFile", key)
    #expect(try client.call("commitFile", #"{"upload":1,"size":0}"#).result == nil)
    try clinic.accounts.revokeGrant(on: "shared/", from: clinic.ada)
    #expect(
      try client.call("get", key).result == "null" && clinic.store.load(Int.self, forKey: "shared/1") == 1)
  }

  @Test func anUploadDoesNotPassToTheNextUser() throws {
    let client = try clinic.connect(as: "ada")
    try client.call("beginFile", #"{"key":"f"}"#)
    #expect(try client.ask(Client.login("bob")).code == nil)
    #expect(try client.call("commitFile", #"{"upload":1,"size":0}"#).number == -32602)
  }

  @Test func aLoginOnTheOperatorsStreamsIsForGood() throws {
    try clinic.store.save(1, forKey: "k")
    let get = request("get", #"{"key":"k"}"#)
    let answers = try clinic.service.answers(
      request("whoami"), get, Client.login("ada"), get, request("logout"), get)
    #expect(answers[0].result == "null" && answers[1]["value"]?.integer == 1)
    #expect(answers[3].result == "null" && answers[5].code == "login_required")
    #expect(
      try clinic.service.answers(Client.login("ada", password: "wrong"), get)[1].code == "login_required")
  }

  @Test func theSessionEndsWithItsConnectionAndLeavesNoToken() throws {
    var client: Client? = try clinic.connect(as: "ada")
    #expect(try client?.call("ping").result == "{}" && clinic.accounts.sessions(of: clinic.ada).count == 1)
    #expect(try !clinic.place.scratch.contents(of: "keys").keys.contains { $0.hasSuffix(".session") })
    client = nil
    #expect(try eventually { try clinic.accounts.sessions(of: clinic.ada).isEmpty })
    let entry = try #require(try clinic.entries(.serviceLogin).first)
    #expect(entry.userID == clinic.ada && entry.details["unixUser"] == String(geteuid()))
  }

  @Test func stoppingTheServerEndsEverySession() throws {
    let client = try clinic.connect(as: "ada")
    clinic.stop()
    #expect(try client.nextOrEnd() == nil && clinic.accounts.sessions(of: clinic.ada).isEmpty)
  }

  @Test func aWatchHearsOtherConnectionsAndEndsWithItsSession() throws {
    let (watcher, writer) = (try clinic.connect(as: "ada"), try clinic.connect(as: "ada"))
    for prefix in ["a/", "a"] { try watcher.call("watch", #"{"prefix":"\#(prefix)"}"#) }
    #expect(try watcher.call("unwatch", #"{"watch":2}"#)["ended"]?.bool == true)
    try writer.call("put", #"{"key":"b","value":1}"#)
    let revision = try #require(try writer.call("put", #"{"key":"a/1","value":1}"#)["revision"]?.integer)
    #expect(
      try watcher.next().json["params"]?.spelling
        == #"{"watch":1,"changes":[{"key":"a/1","revision":\#(revision)}],"more":false}"#)
    clinic.clock.advance(by: .seconds(301))
    let end = try watcher.next().json
    #expect(end["method"]?.string == "watchEnded" && end["params"]?["error"]?["code"]?.integer == 8)
  }

  @Test func aFailureOfTheServerShowsItsFilesOnlyToTheOperator() throws {
    let client = try clinic.connect(as: "ada")
    try client.call("put", #"{"key":"k","value":1}"#)
    let file = try #require(try clinic.accounts.records(of: clinic.ada).info(forKey: "k")).file
    try ScratchStore.flip(clinic.place.directory.appending(path: file))
    let answer = try client.call("get", #"{"key":"k"}"#)
    #expect(answer.code == "record_damaged" && answer.description.contains("could not complete"), "\(answer)")
    #expect(clinic.warnings.withLock { $0.map(\.code) }.contains(.recordDamaged))
  }
}

extension Service {
  static var methodNames: [String] { Method.all.map(\.name) }
}
