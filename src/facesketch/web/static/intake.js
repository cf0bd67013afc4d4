// Every way for pictures to arrive: picked, dropped, pasted or taken with the camera.
// A taker is an async function of the files. If it throws, its message is shown.
import { $ } from "./dom.js";
import { update } from "./state.js";

export const hand = (taker, files) =>
  files.length && taker([...files]).catch(({ message }) => update({ problem: message }));

export function pick(taker, { multiple = false, input = $("file") } = {}) {
  input.multiple = multiple;
  input.onchange = async () => {
    await hand(taker, input.files);
    input.value = ""; // so that the same file can be picked again
  };
  input.click();
}

const hint = (shown) => document.body.classList.toggle("dropping", shown);

/** The props of an element that takes what is dropped on it. */
export function takesDrops(taker) {
  function ondrop(event) {
    event.preventDefault();
    event.stopPropagation();
    hint(false);
    if (event.dataTransfer.files.length) hand(taker, event.dataTransfer.files);
    else update({ problem: "That was not a file. Save the picture first, or copy it and paste it here." });
  }
  return { ondrop };
}

export function listenForPictures(taker) {
  Object.assign(document, takesDrops(taker));
  document.addEventListener("paste", ({ clipboardData }) => hand(taker, clipboardData.files));
  document.addEventListener("dragstart", (event) => event.preventDefault()); // the page's own pictures stay put
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    hint(true);
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || hint(false));
}

export async function openCamera(taker) {
  // A phone's own camera app is better, and plain HTTP from another machine allows no other.
  if (!navigator.mediaDevices || matchMedia("(pointer: coarse)").matches) return pick(taker, { input: $("capture") });
  const video = $("camera").querySelector("video");
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1920 } } });
  } catch (error) {
    return update({ problem: `Cannot open the camera: ${error.message}.` });
  }
  video.onplaying = () => {
    $("shutter").disabled = false;
    $("shutter").focus();
  };
  $("shutter").onclick = () => {
    const canvas = Object.assign(document.createElement("canvas"), {
      width: video.videoWidth,
      height: video.videoHeight,
    });
    canvas.getContext("2d").drawImage(video, 0, 0);
    canvas.toBlob((blob) => hand(taker, [new File([blob], "camera.jpg")]), "image/jpeg", 0.95);
    $("camera").close();
  };
  $("camera").onclose = () => {
    for (const track of video.srcObject.getTracks()) track.stop();
    video.srcObject = null;
    $("shutter").disabled = true;
  };
  $("camera").showModal();
}
