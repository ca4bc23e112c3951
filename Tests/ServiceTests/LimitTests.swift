import Foundation
import Profiles
import TestSupport
import Testing

@testable import Service

/// What one client can cost.
struct LimitTests {
  private func put(bytes: Int) -> String {
    request("put", #"{"key":"k","value":"\#(String(repeating: "x", count: bytes))"}"#)
  }

  @Test func aMessageMayGrowOnlyBehindALogin() throws {
    let clinic = try Clinic { $0.sessionMessageBytes = 100_000 }
    let client = try clinic.connect()
    try client.send(put(bytes: 20_000), Client.login("ada"), put(bytes: 20_000), put(bytes: 200_000))
    #expect(
      try (1...4).map { _ in try client.next().code } == ["limit_exceeded", nil, nil, "limit_exceeded"])
    #expect(try client.call("info", #"{"key":"k"}"#)["size"]?.integer == 20_002)
  }

  @Test func connectionsAreCountedForEachUnixUserAndInAll() throws {
    let clinic = try Clinic { ($0.connectionsPerUser, $0.connections) = (2, 3) }
    let clients = try (1...3).map { _ in try clinic.connect() }
    #expect(try clients[2].next().code == "too_many_connections" && clients[2].nextOrEnd() == nil)
    #expect(try clients[1].ask(Client.login("ada")).code == nil)

    let admissions = Admissions(clinic.service)
    let peers = try [1, 1, 2].map(admissions.admit)
    #expect(failure { try admissions.admit(unixUser: 3) }?.code == .tooManyConnections)
    admissions.release(peers[2])
    #expect(failure { try admissions.admit(unixUser: 1) }?.code == .tooManyConnections)
    #expect(failure { try admissions.admit(unixUser: 3) } == nil)
  }

  @Test func failedLoginsAreCountedAcrossAccountsAndConnections() throws {
    let clinic = try Clinic { $0.failedLoginsPerUser = 3 }
    for name in ["ada", "bob", "eve"] {
      #expect(try clinic.connect().ask(Client.login(name, password: "guess")).code == "invalid_credentials")
    }
    #expect(try clinic.connect().ask(Client.login("ada")).code == "too_many_attempts")
    #expect(try clinic.entries(.serviceLogin).map(\.isFlagged) == [false, false, true])
    let otherUnixUser = Caller(Peer(unixUser: geteuid() + 1), of: clinic.service)
    _ = try otherUnixUser.login(email: "ada@example.org", password: Secret(Client.password))
    clinic.clock.advance(by: .seconds(61))
    #expect(try clinic.connect().ask(Client.login("ada")).code == nil)
  }

  @Test func anIdleClientIsToldAndDropped() throws {
    let clinic = try Clinic { $0.strangerIdleTime = .milliseconds(50) }
    let client = try clinic.connect()
    try? client.send(raw: "{")
    #expect(try client.next().code == "idle_timeout" && client.nextOrEnd() == nil)
  }

  @Test(arguments: [Duration.seconds(600), .milliseconds(50)])
  func aClientThatReadsNothingHoldsUpNobody(writeTime: Duration) throws {
    let clinic = try Clinic { $0.writeTime = writeTime }
    let (stalled, other) = (try clinic.connect(as: "ada"), try clinic.connect(as: "bob"))
    #expect(try stalled.ask(put(bytes: 1 << 20)).code == nil)
    try stalled.send(raw: String(repeating: request("find") + "\n", count: 100))
    #expect(try eventually { try clinic.entries(.dataSearched).count >= (writeTime > .seconds(1) ? 5 : 1) })
    #expect(try other.call("put", #"{"key":"k","value":1}"#).code == nil)
    // An erasure waits for every snapshot.
    try clinic.accounts.records(of: clinic.bob).erase(keys: ["k"])
    #expect(try clinic.entries(.dataSearched).count < 10)
    guard writeTime < .seconds(1) else { return }
    #expect(try eventually { try clinic.accounts.sessions(of: clinic.ada).isEmpty })
  }

  @Test func aClientMaySendManyRequestsBeforeItReads() throws {
    let clinic = try Clinic()
    let client = try clinic.connect(as: "ada")
    let padding = String(repeating: "x", count: 2000)
    let ids = (0..<500).map { "\"\($0)\(padding)\"" }
    try client.send(raw: ids.map { #"{"jsonrpc":"2.0","id":\#($0),"method":"ping"}"# + "\n" }.joined())
    #expect(try ids.allSatisfy { try client.next().id == $0 })
  }

  @Test func watchesAreCounted() throws {
    let lines = Array(repeating: request("watch"), count: ServiceLimits.watchCount + 1)
    let answers = try Service(SecureStore.inMemory()).answers(lines.joined(separator: "\n"))
    #expect(answers.compactMap(\.code) == ["limit_exceeded"])
  }
}
