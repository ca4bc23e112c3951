import Foundation
import Profiles
import TestSupport
import Testing

/// The units of the Debian package, with their paths moved into a scratch directory.
struct SystemdUnitTests {
  private var runner: CommandRunner
  private let age: AgeTool

  /// Lays out what the package and its documented first steps would.
  init() throws {
    (runner, age) = (try CommandRunner(unprivileged: true), try AgeTool())
    let root = runner.scratch.url.path
    let binary = try runner.script("command -v secstore").lines.joined()
    func copy(_ source: String, to name: String) throws {
      var text = try String(contentsOf: Samples.repository.appending(path: source), encoding: .utf8)
      text = text.replacing(/([= ])(\/var\/|\/etc\/|\/run\/|\/usr\/libexec\/)/) { "\($0.1)\(root)\($0.2)" }
      text = text.replacing("/usr/bin/secstore", with: binary)
      try runner.write(name, text.replacing(#"RECIPIENTS="""#, with: #"RECIPIENTS="\#(age.recipient)""#))
    }
    try runner.script("mkdir -p units run etc/default usr/libexec/secstore").requireSuccess()
    let units = Samples.repository.appending(path: "Packaging/systemd").path
    for name in try FileManager.default.contentsOfDirectory(atPath: units) {
      try copy("Packaging/systemd/\(name)", to: "units/\(name)")
    }
    try copy("Packaging/default", to: "etc/default/secstore")
    try copy("Packaging/tmpfiles.conf", to: "tmpfiles.conf")
    try copy("Packaging/backup-and-expire", to: "usr/libexec/secstore/backup-and-expire")
    try copy("Tests/Scripts/run_confined.py", to: "run_confined.py")
    try runner.script("chmod +x usr/libexec/secstore/* && mkdir -p $(cut -d ' ' -f 2 tmpfiles.conf)")
      .requireSuccess()
    for name in ["SECSTORE_DIR", "SECSTORE_KEY_FILE"] { runner.environment[name] = nil }
    try operate("secstore init && echo 1 | secstore put k")
  }

  @discardableResult
  private func operate(_ script: String) throws -> Outcome {
    try runner.script("set -ae; . etc/default/secstore; " + script).requireSuccess()
  }

  private func confined(_ job: String) -> [String] {
    ["/usr/bin/python3", "run_confined.py", "units/secstore-\(job).service"]
  }

  private func run(_ job: String, instead command: String...) throws -> Outcome {
    try runner.launch(confined(job) + command, input: .data(Data())).wait()
  }

  private func backups() throws -> [String] { try runner.script("ls var/backups/secstore").lines }

  @Test func systemdAcceptsThemAndRatesThemSafe() throws {
    let verified = try runner.script("systemd-analyze verify --man=no units/*")
    #expect(verified.status == 0 && !verified.errors.contains("secstore"), "\(verified)")
    let rating =
      "for u in units/*.service; do systemd-analyze security --offline=true --threshold=15 $u || exit; done"
    try runner.script(rating).requireSuccess()
  }

  @Test func theConfinementIsReal() throws {
    #expect(try run("check", instead: "nice", "-n", "1", "true").status == 128 + SIGSYS)
    let network = try run("check", instead: "/usr/bin/python3", "-c", "import socket; socket.socket()")
    #expect(network.errors.contains("Address family not supported"), "\(network)")
    let write = try run("check", instead: "touch", runner.scratch["etc/secstore/store.key.new"].path)
    #expect(write.status == 1 || write.errors.contains("no Landlock"), "\(write)")
  }

  @Test func backupCheckAndSyncWorkConfined() throws {
    #expect(try run("check").text.hasPrefix("backup_stale"))
    try run("backup").requireSuccess()
    try run("check").requireSuccess()
    try operate(
      """
      secstore sync add folder var/lib/secstore-state/folder
      secstore sync add cloud "rclone::local:$PWD/var/lib/secstore-state/cloud"
      """)
    try run("sync").requireSuccess()
    try operate("cd var/backups/secstore; sha256sum --check *.sha256")
  }

  @Test func serveWorksConfinedOnTheSocketThatSystemdPasses() throws {
    try operate("echo \(Client.password) | secstore user add ada@example.org --name Ada --password-file -")
    let socket = runner.scratch["run/secstore.sock"].path
    let variables = ["PATH", "TMPDIR", "LD_LIBRARY_PATH"].flatMap { ["-E", $0] }
    let server = try runner.launch(
      ["systemd-socket-activate", "-l", socket] + variables + confined("serve"), input: .pipe)
    var connected: Client?
    try server.waitUntil("it listens") {
      connected = try? Client(socket)
      return connected != nil
    }
    let client = try #require(connected)
    #expect(try client.call("get", #"{"key":"k"}"#).code == "login_required")
    #expect(try client.ask(Client.login("ada")).code == nil)
    try client.call("put", #"{"key":"k","value":2}"#)
    #expect(try client.call("find")["records"]?.elements.count == 1 && client.call("watch").code == nil)
    server.signal(SIGTERM)
    #expect(try server.wait().status == 128 + SIGTERM && FileManager.default.fileExists(atPath: socket))
  }

  @Test func oldBackupsExpireOnlyAfterACompleteOne() throws {
    let (old, recent) = ("secstore-20200101T000000Z.age", "secstore-20200102T000000Z.age")
    try operate(
      """
      cd var/backups/secstore
      touch -d '31 days ago' \(old) \(old).sha256 notes.age; touch -d '29 days ago' \(recent)
      """)
    let file = try #require(try operate("secstore ls --json").json()["file"] as? String)
    try operate("mv var/lib/secstore/store/\(file) aside")
    #expect(try run("backup").status == 5)
    #expect(try backups().contains(old) && backups().count { $0.hasSuffix(".incomplete") } == 1)
    try operate("mv aside var/lib/secstore/store/\(file); rm var/backups/secstore/*.incomplete")
    try run("backup").requireSuccess()
    #expect(try backups().prefix(2) == ["notes.age", recent] && backups().count == 4)
  }
}
