// Every way for a picture to arrive: picked, dropped, pasted or taken with the camera.
import { $, element, showProblem } from "./dom.js";

export function listenForPictures(onFile) {
  for (const input of [$("file"), $("capture")]) {
    input.addEventListener("change", () => {
      if (input.files.length) onFile(input.files[0]);
      input.value = ""; // so that the same file can be picked again
    });
  }
  for (const button of document.querySelectorAll("[data-pick]")) {
    button.addEventListener("click", () => $("file").click());
  }
  document.addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData.files.length) onFile(clipboardData.files[0]);
  });
  listenForDrops(onFile);
  listenForCamera(onFile);
}

function listenForDrops(onFile) {
  const hint = (shown) => document.body.classList.toggle("dropping", shown);
  document.addEventListener("dragstart", (event) => event.preventDefault()); // the page's own pictures stay put
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    hint(true);
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || hint(false));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    hint(false);
    if (event.dataTransfer.files.length) onFile(event.dataTransfer.files[0]);
    else showProblem("That was not a file. Save the picture first, or copy it and paste it here.");
  });
}

function listenForCamera(onFile) {
  const video = $("camera").querySelector("video");

  async function open() {
    // A phone's own camera app is better, and plain HTTP from another machine allows no other.
    if (!navigator.mediaDevices || matchMedia("(pointer: coarse)").matches) return $("capture").click();
    try {
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1920 } } });
      $("camera").showModal();
    } catch (error) {
      showProblem(`Cannot open the camera: ${error.message}.`);
    }
  }

  for (const button of document.querySelectorAll("[data-camera]")) button.addEventListener("click", open);
  video.addEventListener("playing", () => {
    $("shutter").disabled = false;
    $("shutter").focus();
  });
  $("shutter").addEventListener("click", () => {
    const canvas = element("canvas", { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    canvas.toBlob((blob) => onFile(new File([blob], "camera.jpg")), "image/jpeg", 0.95);
    $("camera").close();
  });
  $("camera").addEventListener("close", () => {
    for (const track of video.srcObject.getTracks()) track.stop();
    video.srcObject = null;
    $("shutter").disabled = true;
  });
}
