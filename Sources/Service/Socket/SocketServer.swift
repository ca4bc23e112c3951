import Glibc
import Profiles

/// Accepts connections, and gives each a thread of its own, so that a slow one holds up no other.
struct SocketServer: Sendable {
  private static let acceptWait: Duration = .milliseconds(200)
  /// How long connections get to end their sessions when the server stops.
  private static let stoppingTime: Duration = .seconds(10)

  private let service: Service
  private let admissions: Admissions
  private let stopping: Cancellation = Cancellation()

  init(_ service: Service) {
    self.service = service
    admissions = Admissions(service)
  }

  /// Returns when the work is cancelled. It throws once the store takes no more writes, as after a failed fsync:
  /// only opening it again recovers from that, and until then nobody could log in.
  func run(on listener: UnixListener) throws {
    defer { stopConnections() }
    var isFailing = false
    while (try? Cancellation.check()) != nil {
      try service.store.opened().database.requireWritable()
      do {
        if let socket = try listener.accept(waitingAtMost: Self.acceptWait) { start(socket) }
        isFailing = false
      } catch {
        // A lack of descriptors or memory passes when other clients leave.
        if !isFailing { service.warn(error) }
        isFailing = true
        usleep(100_000)
      }
    }
  }

  private func stopConnections() {
    stopping.cancel()
    _ = try? Cancellation.ignoringAll { try Deadline(after: Self.stoppingTime).poll { admissions.isEmpty } }
  }

  private func start(_ socket: UnixSocket) {
    let peer: Peer
    do { peer = try admissions.admit(unixUser: socket.peerUser()) } catch { return refuse(socket, error) }
    do {
      try startThread {
        defer { admissions.release(peer) }
        let channel = Channel(socket, patience: service.limits.writeTime)
        // A client that vanishes or stalls is no failure of the server.
        try? Cancellation.following(stopping, Connection(channel, caller: Caller(peer, of: service)).run)
      }
    } catch {
      admissions.release(peer)
      refuse(socket, StoreError(error, trying: "start a thread for the connection"))
    }
  }

  /// One short line always fits a new socket, so this never waits.
  private func refuse(_ socket: UnixSocket, _ error: any Error) {
    let line = Reply(id: .null, outcome: .failure(Fault(error))).jsonBytes + [0x0A]
    try? Channel(socket, patience: .zero).write(line)
  }
}
