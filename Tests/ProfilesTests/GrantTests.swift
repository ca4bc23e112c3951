import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct GrantTests {
  let home: Household
  let session: Session

  init() throws {
    home = try Household()
    session = try home.login()
    try home.store.keepHistory(withPrefix: "", days: 9)
    for value in 1...2 {
      for key in ["rota/mon", "chart/1"] { try home.store.save(["n": value], forKey: key) }
    }
  }

  @Test func aGrantTakesEffectAtOnceInEveryProcessAndIsLogged() throws {
    let other = try home.another()
    #expect(try session.keys() == [])
    try other.grant(.read, on: "rota/", to: home.ada)
    #expect(try session.keys() == ["rota/mon"])
    #expect(try session.find(where: [Filter("n", .equal, 2)]).map(\.key) == ["rota/mon"])
    #expect(try session.history(forKey: "rota/mon").count == 2 && session.history(forKey: "chart/1") == [])
    try other.revokeGrant(on: "rota/", from: home.ada)
    #expect(try session.keys() == [] && session.history(forKey: "rota/mon") == [])
    #expect(try home.entries(.accessGranted).count == 1 && home.entries(.accessRevoked).count == 1)
  }

  @Test func aReadOnlyGrantRefusesEveryChangeAndMakesNoCopy() throws {
    try home.accounts.grant(.read, on: "rota/", to: home.ada)
    let changes: [() throws -> Any] = [
      { try session.save(1, forKey: "rota/mon") }, { try session.save(1, forKey: "rota/new") },
      { try session.delete(forKey: "rota/mon") }, { try session.erase(keys: ["rota/mon"]) },
      { try session.revert(forKey: "rota/mon") },
      { try session.saveFile(from: .data(Data()), forKey: "rota/file") },
      { try session.erase(ErasureRequest(matching: Query(prefix: "rota/"))) },
    ]
    for change in changes { #expect(failure(of: change)?.code == .accessDenied) }
    #expect(try home.reasons(.changeRefused) == changes.map { _ in "access_denied" })
    #expect(
      try home.accounts.records(of: home.ada).keys() == []
        && home.store.history(forKey: "rota/mon").count == 2)
  }

  @Test func aUserIsNotToldTheNameOfAHold() throws {
    try session.save(1, forKey: "mine")
    try home.store.addHold(Hold("lawsuit", keys: ["mine"]))
    let error = try #require(failure { try session.delete(forKey: "mine") })
    #expect(error.code == .held && !error.message.contains("lawsuit"))
  }

  @Test func theLongestPrefixDecides() throws {
    try home.accounts.grant(.write, on: "rota/", to: home.ada)
    try home.accounts.grant(.read, on: "rota/m", to: home.ada)
    try session.save(7, forKey: "rota/tue")
    #expect(try home.store.load(Int.self, forKey: "rota/tue") == 7)
    #expect(failure { try session.save(7, forKey: "rota/mon") }?.code == .accessDenied)
  }

  @Test func aGrantThatWouldHideRecordsIsRefused() throws {
    try session.save(1, forKey: "rota/mine")
    #expect(failure { try home.accounts.grant(.read, on: "rota/", to: home.ada) }?.code == .grantHidesRecords)
    #expect(try home.accounts.grants(of: home.ada) == [])
  }

  @Test func aLiveQueryFollowsGrants() async throws {
    var results = session.observe(prefix: "") { try $0.keys() }.makeAsyncIterator()
    #expect(try await results.next() == [])
    try await home.accounts.grant(.read, on: "rota/", to: home.ada)
    #expect(try await results.next() == ["rota/mon"])
    try await home.accounts.revokeGrant(on: "rota/", from: home.ada)
    #expect(try await results.next() == [])
  }
}
