// swift-tools-version: 6.2
import PackageDescription

// Your own package names secstore's git URL and a version, as the first case does.
let secstore: Package.Dependency =
  Context.environment["SECSTORE_URL"].map { .package(url: $0, from: "2.0.0") }
  ?? .package(name: "secstore", path: "../..")

let package: Package = Package(
  name: "CareDiary",
  dependencies: [secstore],
  targets: [
    .target(name: "Diary", dependencies: [.product(name: "Profiles", package: "secstore")]),
    .executableTarget(name: "care-diary", dependencies: ["Diary"]),
    .testTarget(name: "DiaryTests", dependencies: ["Diary"]),
  ]
)
