import Foundation
import Primitives

/// A new SeaweedFS that listens on loopback alone, and an rclone configuration that leads to it as `s3:`.
public final class PrivateS3 {
  /// Whether tests that need it can run.
  public static let isAvailable = Sandbox.has("weed", "rclone")

  private let sandbox: Sandbox
  private var daemon: RunningCommand?
  /// SeaweedFS puts these in /tmp, whatever it is told.
  private let strayFiles: [String]

  /// Starts it, and returns once it stores objects.
  public init() throws {
    sandbox = try Sandbox()
    let services = ["master", "volume", "filer", "s3"]
    let ports = try Self.freePorts(2 * services.count)
    strayFiles = services.enumerated().map { "/tmp/seaweedfs-\($1)-grpc-\(ports[2 * $0 + 1]).sock" }
    let identities = """
      {"identities":[{"name":"test","credentials":[{"accessKey":"test","secretKey":"test-secret"}],
      "actions":["Admin","Read","Write","List"]}]}
      """
    let configuration = """
      [s3]
      type = s3
      provider = Other
      env_auth = false
      access_key_id = test
      secret_access_key = test-secret
      region = us-east-1
      endpoint = http://127.0.0.1:\(ports[6])
      """
    try Data(identities.utf8).write(to: sandbox.scratch["s3.json"])
    try Data(configuration.utf8).write(to: sandbox.scratch["rclone.conf"])
    let home = sandbox.scratch.url.path
    let listeners = services.enumerated().flatMap {
      ["-\($1).port=\(ports[2 * $0])", "-\($1).port.grpc=\(ports[2 * $0 + 1])"]
    }
    daemon = try sandbox.start(
      [
        "weed", "server", "-dir=\(home)", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
        "-s3",
        "-s3.ip.bind=127.0.0.1", "-s3.config=\(home)/s3.json", "-s3.port.iceberg=0",
        "-s3.localSocket=\(home)/s3.sock",
        "-filer.localSocket=\(home)/filer.sock", "-master.volumeSizeLimitMB=16", "-volume.max=100",
        "-volume.minFreeSpace=10MiB", "-master.electionTimeout=1s",
      ] + listeners)
    try daemon?.waitUntil("it stores an object") {
      usleep(200_000)
      return try rclone("copy", "s3.json", "s3:ready", "--retries=1", "--low-level-retries=1").status == 0
    }
  }

  deinit {
    stop()
    for path in strayFiles { unlink(path) }
  }

  /// The variable that leads rclone to this server.
  public var environment: [String: String] { ["RCLONE_CONFIG": sandbox.scratch["rclone.conf"].path] }

  /// Runs rclone with this configuration.
  @discardableResult
  public func rclone(_ arguments: String...) throws -> Outcome {
    try sandbox.start(["rclone", "--config=rclone.conf"] + arguments).wait()
  }

  /// Kills the server.
  public func stop() { daemon = nil }

  /// All are bound at once, so that they differ.
  private static func freePorts(_ count: Int) throws -> [UInt16] {
    var sockets: [Int32] = []
    defer { for socket in sockets { close(socket) } }
    return try (0..<count).map { _ in
      let descriptor = try Errno.check {
        socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
      }
      sockets.append(descriptor)
      var address = sockaddr_in()
      address.sin_family = sa_family_t(AF_INET)
      address.sin_addr.s_addr = inet_addr("127.0.0.1")
      var length = socklen_t(MemoryLayout<sockaddr_in>.size)
      try withUnsafeMutablePointer(to: &address) { pointer in
        try pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) { generic in
          try Errno.check { bind(descriptor, generic, length) }
          try Errno.check { getsockname(descriptor, generic, &length) }
        }
      }
      return UInt16(bigEndian: address.sin_port)
    }
  }
}
