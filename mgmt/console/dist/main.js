/* Built from mgmt/console/src by `npm run build`. It includes Preact:

The MIT License (MIT)

Copyright (c) 2015-present Jason Miller

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
var D,zt,bo,ye,wt,tt,Wt,Ze,Gt,Tt,Ct,Jt,Ae=Symbol.for("pv"),nt={},ot=[],yo=/^m(i|n|o|s|text|space)$/,Kt=Array.isArray,Zt=ot.slice,Te=Object.assign;function $e(e){
e&&e.parentNode&&e.remove()}function Ye(e,t,o,s,r){var i={type:e,props:t,key:o,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Ae,__v:r||++zt,__i:-1,__u:0};return!r&&D.vnode&&D.
vnode(i),i}function b(e){return e.children}function Xe(e,t){this.props=e,this.context=t,this.__g=0}function Se(e,t){if(t!=null){for(var o;t<e.__k.length;t++)if((o=e.__k[t])&&
o.__e)return o.__e;if(typeof e.type!="function"||e.props.__P)return null}return e.__&&Se(e.__,e.__i+1)}function $t(e){(8&e.__g||(e.__g|=8,ye.push(e),tt++))&&wt==
D.debounceRendering||((wt=D.debounceRendering)||queueMicrotask)(Yt)}function Yt(){try{for(var e,t,o,s,r,i,a,l=1;ye.length;)if(D.__k&&D.__k(),ye.length>l&&ye.sort(
Wt),e=ye.shift(),l=ye.length,e&&8&e.__g&&(r=e.__P)&&(s=(t=e.__v).__e,i=[],a=[],(o=Te({constructor:Ae},t)).__v=t.__v+1,D.vnode&&D.vnode(o),St(r,o,t,e.__n,r.namespaceURI,
32&t.__u?[s]:null,i,s||Se(t),32&t.__u,a),o.__v=t.__v,o.__.__k[o.__i]=o,nn(i,o,a),t.__=t.__e=null,o.__e!=s))for(;(o=o.__)&&o.__c&&!o.props.__P;)o.__e=null,o.__k.
some(function(m){return m&&(o.__e=m.__e)})}finally{(tt=ye.length)&&(wt||queueMicrotask)(Yt)}}function Xt(e,t,o,s,r,i,a,l,m,f,u){var p,d,c,h,$,y,k,T=s.__k||ot;for(Kt(
t)||(t=[t]),m=vo(o,t,T,m,y=t.length),p=0;p<y;p++)(c=o.__k[p])!=null&&(d=~c.__i&&T[c.__i]||nt,c.__i=p,k=St(e,c,d,r,i,a,l,m,f,u),h=c.__e,(d.ref!=c.ref||8&d.__u)&&
(d.ref&&Et(d.ref,null,c,d),c.ref&&u.push(c.ref,c.__c||h,c)),$=$||h,!(4&c.__u)||c.__v&&m&&m==d.__e&&typeof c.type=="function"?typeof c.type=="function"&&k!==void 0?
m=k:h&&(m=h.nextSibling):m=en(c,m,e,!d.__v),d.__&&(d.__=d.__e=null),c.__u&=-21);return o.__e=$,m}function vo(e,t,o,s,r){var i,a,l,m,f,u,p,d,c,h=o.length,$=h,y=0,
k=0,T=e.__k=Array(r);for(i=0;i<r;i++)(a=t[i])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=T[i]=Ye(null,a):Kt(
a)?a=T[i]=Ye(b,{children:a}):a.constructor===Ae&&a.__b?a=T[i]=Ye(a.type,a.props,a.key,a.ref,a.__v):T[i]=a,m=i+y,a.__=e,a.__b=e.__b+1,l=null,~(f=a.__i=ko(a,o,m,$))&&
($--,(l=o[f])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,f==m-1?y--:f==m+1?y++:f!=m&&(f>m?y--:y++,k=1)):(~f||(r>h?y--:r<h&&y++),typeof a.type!="function"&&(a.__u|=4))):T[i]=
null;if(k){for(u=[],p=[],i=0;i<r;i++)if((a=T[i])&&16&a.__u){for(y=0,d=u.length;y<d;)u[c=y+d>>1]<a.__i?y=c+1:d=c;u[y]=a.__i,p[i]=y+1}for(y=u.length;i--;)p[i]&&(p[i]==
y?y--:T[i].__u|=4)}if($)for(i=0;i<h;i++)!(l=o[i])||2&l.__u||(l.__e==s&&(s=Se(l)),Pt(l,l));return s}function en(e,t,o,s){var r,i,a,l,m;if(typeof e.type=="functio\
n"){if(e.props.__P)return t;if(r=e.__k)for(i=0;i<r.length;i++)(a=r[i])&&(a.__=e,t=en(a,t,o,!1));return t}for(t&&!t.parentNode&&(t=Se(e))&&!t.parentNode&&(t=null),
l=e.__e,m=t;m&&m.nodeType==8;)m=m.nextSibling;for(l!=m&&(!s&&o.moveBefore&&l.parentNode?o.moveBefore(l,t):o.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&t.
nodeType==8&&!t.data.startsWith("$s"););return t}function ko(e,t,o,s){var r,i=e.key,a=e.type,l=t[o],m=l&&!(2&l.__u);if(l===null&&i==null||m&&i==l.key&&a==l.type)return o;if(s>(m?1:0)){for(r=o-1;r>=0;r--)if((l=
t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r;for(r=o+1;r<t.length;r++)if((l=t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r}return-1}function Vt(e,t,o){o==null&&
(o=""),t[0]=="-"?e.setProperty(t,o):e[t]=o}function Ke(e,t,o,s,r){var i,a;if(t=="style")if(typeof o=="string")e.style.cssText=o;else{if(typeof s=="string"&&(e.style.
cssText=s=""),s)for(t in s)o&&t in o||Vt(e.style,t);if(o)for(t in o)s&&o[t]===s[t]||Vt(e.style,t,o[t])}else if(t[0]=="o"&&t[1]=="n")typeof o!="function"&&(o=null),
(e.__e||(e.__e={}))[t]=o,o&&typeof s=="function"||(a=Ct[t]||(Ct[t]=xo(t)),(e.__a||(e.__a={}))[t]=Tt,i=t!=(t=t.replace(Gt,"$1")),(t=t.slice(2))[0]<"a"&&(t=t.toLowerCase()),
o?e.addEventListener(t,a,i):e.removeEventListener(t,a,i));else{if(r=="http://www.w3.org/2000/svg")t=t.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(t!=
"width"&&t!="height"&&t!="href"&&t!="list"&&t!="form"&&t!="tabIndex"&&t!="download"&&t!="rowSpan"&&t!="colSpan"&&t!="role"&&t!="popover"&&t in e)try{return void(e[t]=
o??"")}catch{}if(typeof o=="function")return;o==null||o===!1&&t[4]!="-"?e.removeAttribute(t):e.setAttribute(t,t=="popover"&&o==1?"":o)}}function xo(e){return function(t){
var o=this.__e;if(o){if(o=o[e],t[Ze]==null)t[Ze]=Tt++;else if(t[Ze]<this.__a[e])return;return o(D.event?D.event(t):t)}}}function St(e,t,o,s,r,i,a,l,m,f){var u,p,
d,c,h,$,y,k,T,g,w,W,ie,_,B,q,V,G,H=t.type;if(t.constructor!==Ae)return null;128&o.__u&&(m=32&o.__u,u=o.__c.__z)&&(t.__u|=m,p=i=[],u.nodeType==8?l=et(u,i):i.push(
u),l=i[0]||l),(u=D.__b)&&u(t);e:if(typeof H=="function"){d=a.length;try{if(k=t.props,T=(u=H.prototype)&&u.render,g=(u=H.contextType)&&s[u.__c],w=u?g?g.props.value:
u.__:s,(c=o.__c)?(t.__c=c,2&c.__g&&(c.__g|=1)):(T?t.__c=c=new H(k,w):(t.__c=c=new Xe(k,w),c.constructor=H,c.render=Co),g&&g.sub(c),c.state||(c.state={}),c.__n=s,
c.__g|=8,c.__h=[],c.__k=[]),T&&(c.__s||(c.__s=c.state),H.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=Te({},c.__s)),Te(c.__s,H.getDerivedStateFromProps(k,c.
__s)))),h=c.props,$=c.state,c.__v=t,o.__c){if(k!==h&&T&&!H.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(k,w),t.__v==o.__v&&
!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(k,c.__s,w)===!1){t.__v!=o.__v&&(c.props=k,c.state=c.__s,c.__g&=-9),t.__e=o.__e,t.__k=o.
__k,t.__k.some(function(J){J&&(J.__=t)}),ot.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&a.push(c),l=Se(o);break e}c.componentWillUpdate&&c.componentWillUpdate(
k,c.__s,w),T&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(h,$,y)})}else T&&!H.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),
T&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=w,c.props=k,c.__P=e,c.__g&=-5,W=D.__r,ie=T?1:25;do c.__g&=-9,W&&W(t),u=c.render(c.props,c.state=
c.__s,c.context);while(8&c.__g&&--ie);T&&(ot.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(s=Te({},s,c.getChildContext())),T&&o.__c&&c.getSnapshotBeforeUpdate&&
(y=c.getSnapshotBeforeUpdate(h,$)),_=u&&u.type===b&&u.key==null?u.props.children:u,k.__P&&(u=l,r=(e=k.__P).namespaceURI,m=i=null,o.props&&o.props.__P!=e&&(o.__k.
some(function(J){J&&Pt(J,J)}),o.__k=null),l=o.__k&&Se(o,0)),l=Xt(e,_,t,o,s,r,i,a,l,m,f),k.__P&&(t.__e=null,l=u),t.__u&=-161,p&&p.some($e),c.__h.length&&a.push(c),
1&c.__g&&(c.__g&=-4)}catch(J){if(a.length=d,t.__v=null,m||i)if(J&&J.then){if(t.__u|=128|m,i){for(~(V=i.indexOf(l||void 0))||(V=i.length);(G=i[V-1])&&G.nodeType==
8;)V--;for(;V<i.length;V++)if(G=i[V])if(i[V]=null,B){if(G==q)break}else{if(G.nodeType!=8)break;G.data.startsWith("$s")&&(q=et(B=G))}}if(!B){for(;l&&l.nodeType==
8&&l.nextSibling;)l=l.nextSibling;B=l}(u=et(B=t.__c.__z||(t.__c.__z=B)))?(t.__e=B,l=u):t.__e=l,l=l&&l.nextSibling}else i&&i.some($e);else t.__e=o.__e;t.__k||(t.
__k=o.__k||[]),t.__k.some(function(xt){xt&&(xt.__=t)}),J&&J.then||tn(t),(u=o.__c)&&u.__v!=t&&((t.__c=u).__v=t),D.__e(J,t,o)}}else l=t.__e=wo(o.__e,t,o,s,r,i,a,m,
f,e);return(u=D.diffed)&&u(t),l}function et(e,t){if(e&&e.nodeType==8&&e.data.startsWith("$s"))for(var o=1;e=e.nextSibling;){if(e.nodeType==8){if(e.data.startsWith(
"$s"))o++;else if(e.data.startsWith("/$s")&&!--o)return e}t&&t.push(e)}}function tn(e){e&&(e.__c&&(e.__c.__g|=4),e.__k&&e.__k.some(tn))}function nn(e,t,o){for(var s=0;s<
o.length;)Et(o[s++],o[s++],o[s++]);D.__c&&D.__c(t,e),e.some(function(r){try{e=r.__h,r.__h=[],e.some(function(i){i.call(r)})}catch(i){D.__e(i,r.__v)}})}function wo(e,t,o,s,r,i,a,l,m,f){
var u,p,d,c,h,$,y,k,T=o.props||nt,g=t.props,w=t.type;if(w=="svg"?r="http://www.w3.org/2000/svg":w=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://w\
ww.w3.org/1999/xhtml"),i){for(u=0;u<i.length;u++)if((h=i[u])&&(w?h.localName==w:h.nodeType==3)){e=h,i[u]=null;break}}if(!e){if(k=f.ownerDocument||document,!w)return k.
createTextNode(g);e=k.createElementNS(r,w,g.is?g:f),l&&(D.__m&&D.__m(t,i),l=!1),i=null}if(w){if(f=w=="template"&&e.content||e,i=w=="textarea"&&g.defaultValue!=null?
null:i&&Zt.call(f.childNodes),!l&&i)for(T={},u=0;u<e.attributes.length;u++)T[(h=e.attributes[u]).name]=h.value;for(u in T)h=T[u],u=="dangerouslySetInnerHTML"?d=
h:u=="children"||u in g||u=="value"&&"defaultValue"in g||u=="checked"&&"defaultChecked"in g||Ke(e,u,null,h,r);for(u in g)h=g[u],u=="children"?c=h:u=="dangerousl\
ySetInnerHTML"?p=h:u=="value"?$=h:u=="checked"?y=h:l&&typeof h!="function"||T[u]===h||Ke(e,u,h,T[u],r);p?(l||d&&(p.__html==d.__html||p.__html==e.innerHTML)||(e.
innerHTML=p.__html),t.__k=[]):(d&&(e.textContent=""),(w=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&yo.test(w))&&(r="http://www.w3.org/1999/xhtml"),
Xt(f,c,t,o,s,r,i,a,i?i[0]:o.__k&&Se(o,0),l,m),i&&i.some($e)),l&&w!="textarea"||(u="value",w=="progress"&&$==null?e.removeAttribute(u):$==null||$===e[u]&&(w!="pr\
ogress"||$)||Ke(e,u,$,T[u],r),u="checked",y!=null&&y!=e[u]&&Ke(e,u,y,T[u],r))}else T===g||l&&e.data==g||(e.data=g);return e}function Et(e,t,o,s){try{typeof e=="\
function"?t?t.__x=e(t)||1:s&&(s=s.__c||s.__e)&&(t=s.__x)&&(s.__x=null,typeof t=="function"?t():e(null)):e.current=t}catch(r){D.__e(r,o)}}function Pt(e,t,o){var s,
r,i,a;if(D.unmount&&D.unmount(e),!(s=e.ref)||s.current&&s.current!=e.__e||Et(s,null,t,e),s=e.__c){if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(l){
D.__e(l,t)}s.__P=s.__n=null}if(s=e.__k)for(a=0;a<s.length;a++)s[a]&&Pt(s[a],t,typeof e.type!="function"||o&&!e.props.__P);o||((s=e.__c)&&(s=s.__z)&&(r=et(s,i=[]))&&
(s==e.__e&&i.some($e),$e(r),$e(s)),$e(e.__e)),e.__e=e.__c=e.__=null}function Co(e,t,o){return this.constructor(e,o)}function on(e,t){var o,s,r,i;D.__&&D.__(e,t),
t.nodeType==9&&(t=t.documentElement),s=(o=e&&32&e.__u)?null:t.__k,t.__k=Ye(b,{children:[e]}),r=[],i=[],St(t,t.__k,s||nt,nt,t.namespaceURI,s?null:t.firstChild?Zt.
call(t.childNodes):null,r,s?s.__e:t.firstChild,o,i),nn(r,t.__k,i),t.__k.props.children=null}function sn(e){function t(o){var s,r;return this.getChildContext||(s=new Set,(r={})[t.__c]=this,this.getChildContext=function(){return r},this.shouldComponentUpdate=
function(i){this.props.value!=i.value&&s.forEach(function(a){a.__g|=4,$t(a)})},this.sub=function(i){s.add(i);var a=i.componentWillUnmount;i.componentWillUnmount=
function(){s.delete(i),a&&a.call(i)}}),o.children}return t.__c="__cC"+Jt++,t.__=e,t.Provider=(t.Consumer=function(o,s){return o.children(s)}).contextType=t,t}D={__e:function(e,t,o,s){for(var r,i,a;t=t.__;)if((r=t.__c)&&(t=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((a=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(
i.getDerivedStateFromError(e)),r.componentDidCatch&&(r.componentDidCatch(e,s||{}),a=1),a&&8&r.__g)return void(r.__g|=2)}catch(l){e=l}}throw tt=0,e}},zt=0,bo=function(e){
return e!=null&&e.constructor===Ae},Xe.prototype.setState=function(e,t){var o=this.__s;o&&o!=this.state||(o=this.__s=Te({},this.state)),typeof e=="function"&&(e=
e(Te({},o),this.props)),e&&(Te(o,e),this.__v&&(t&&this.__k.push(t),$t(this)))},Xe.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),$t(
this))},Xe.prototype.render=b,ye=[],tt=0,Wt=function(e,t){return e.__v.__b-t.__v.__b},Ze=Symbol(),Gt=/(PointerCapture)$|Capture$/i,Tt=0,Ct={},Jt=0;var pn,K,rn,Nt=Object.is,st=0,hn=[],rt=[],z=D,an=z.__r,ln=z.diffed,cn=z.__c,un=z.unmount;function qe(e){var t=pn++;z.__h&&z.__h(K,t,st||e),st=0;var o=K.__H||(K.
__H={__:[],__h:[]});return o.__[t]||(o.__[t]={})}function A(e){return st=1,$o(gn,e)}function $o(e,t,o){var s,r=qe(2);return r.t=e,r.__c||(r.__=[o?o(t):gn(void 0,
t),function(i){var a=(r.__N||r.__)[0],l=r.t(a,i);Nt(a,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=K,K.__f||(K.__f=!0,K.shouldComponentUpdate=(s=K.shouldComponentUpdate,
function(i,a,l){var m=this.__H;if(!m)return!0;var f=!1,u=this.props!=i;if(m.__.some(function(d){d.__N&&(f=!0,Nt(d.__[0],d.__N[0])||(u=!0))}),s){var p=s.call(this,
i,a,l);return f?p||u:p}return!f||u}))),r.__}function te(e,t){var o=qe(3);!z.__s&&Bt(o.__H,t)&&(o.__P=!0,o.__=e,o.u=t,K.__H.__h.push(o))}function ve(e,t){var o=qe(
4);!z.__s&&Bt(o.__H,t)&&(o.__P=!1,o.__=e,o.u=t,K.__h.push(o))}function me(e){return st=5,To(function(){return{current:e}},[])}function To(e,t){var o=qe(7);return Bt(o.__H,t)&&(o.__=e(),o.__H=t),o.__}function it(e){var t=K.context[e.__c],o=qe(9);return o.c=e,t?(o.__==null&&(o.__=!0,t.sub(K)),t.props.value):e.__}function fn(e){for(var t,o=[],s=function(){try{Oe(t)}catch(r){e?z.__e(r,{__:(t=t.__P)&&t.__v}):(t.__c=function(){throw r},o.push(t))}};t=rt.shift();)s();rt=o}function So(){
var e;do for(fn(1);e=hn.shift();){var t=e.__H;if(e.__P&&t)try{t.__h.some(Oe),t.__h.some(Mt),t.__h=[]}catch(o){t.__h=[],z.__e(o,e.__v)}}while(rt.length)}z.__k=fn,
z.__r=function(e){an&&an(e);var t=e.__c,o=t.__H;o&&(K==t?t.__h=[]:(o.__h.some(Oe),o.__h.some(Mt)),o.__h=[],o.__.some(function(s){s.__N&&(s.__=s.__N),s.u=s.__N=void 0})),
K=t,pn=0},z.diffed=function(e){ln&&ln(e);var t=e.__c;t&&t.__H&&(t.__H.__h.length&&mn(hn.push(t)),t.__H.__.some(function(o){o.u&&(o.__H=o.u)})),K=null},z.__c=function(e,t){
t.some(function(o){try{o.__h.some(Oe),o.__h=o.__h.filter(function(s){return!s.__||Mt(s)})}catch(s){o.__h=[function(){throw s}]}}),cn&&cn(e,t)},z.unmount=function(e){
un&&un(e);var t,o,s=e.__c;s&&s.__H&&(s.__H.__.some(function(r){try{if(r.__P&&r.__c){if(o===void 0){for(o=e.__;o&&(!o.__c||!o.__c.__P);)o=o.__;o=o&&o.__c}r.__P=o,
mn(rt.push(r))}else Oe(r)}catch(i){t=i}}),s.__H=void 0,t&&z.__e(t,s.__v))};var dn=typeof requestAnimationFrame=="function";function Eo(e){var t=function(){clearTimeout(
o),dn&&cancelAnimationFrame(s),setTimeout(e)},o=setTimeout(t,35),s=dn&&requestAnimationFrame(t)}function mn(e){e!=1&&rn==z.requestAnimationFrame||((rn=z.requestAnimationFrame)||
Eo)(So)}function Oe(e){var t=e.__c;typeof t=="function"&&(e.__c=void 0,t())}function Mt(e){e.__c=e.__()}function Bt(e,t){return!e||e.length!=t.length||t.some(function(o,s){
return!Nt(o,e[s])})}function gn(e,t){return typeof t=="function"?t(e):t}var Po=new Intl.NumberFormat("en"),No=new Intl.NumberFormat("en",{notation:"compact",maximumSignificantDigits:3}),x=e=>Po.format(Math.round(e)),Ee=e=>No.format(
e<10?Math.round(e*10)/10:Math.round(e)),ce=e=>`${Ee(e)}/s`,Q=(e,t)=>`${x(e)} ${t}${e===1?"":"s"}`,Z=e=>e.charAt(0).toUpperCase()+e.slice(1).replaceAll("_"," "),
_n=e=>`${e.charAt(0).toUpperCase()}${e.slice(1)}.`,Lt=e=>new Date(e*1e3).toLocaleDateString("en-GB",{dateStyle:"medium"}),ne=e=>typeof e=="string"?e:JSON.stringify(
e);function at(e){let{rawJSON:t}=JSON;if(!t||!/\d{16}/.test(e))return JSON.parse(e);let o=s=>({toJSON:()=>t(s),toString:()=>s,valueOf:()=>Number(s)});return JSON.
parse(e,(s,r,{source:i=""}={})=>/^-?\d+$/.test(i)&&!Number.isSafeInteger(r)?o(i):r)}function bn(e,t){let[o,s]=t.findLast(([,i])=>e>=i)??t[0],r=e/s;return`${r<10?
Math.round(r*10)/10:Math.round(r)} ${o}`}function U(e){return bn(e,["B","KiB","MiB","GiB","TiB"].map((t,o)=>[t,1024**o]))}function oe(e){return e===0?"0 s":bn(e,
[["\xB5s",1e-6],["ms",.001],["s",1],["min",60],["h",3600],["days",86400]])}function yn(e){let t=[];for(let o=0;o<e.length;o+=16){let s=[...e.subarray(o,o+16)],r=s.
map(a=>a.toString(16).padStart(2,"0")).join(" "),i=s.map(a=>a>=32&&a<127?String.fromCharCode(a):".").join("");t.push(`${o.toString(16).padStart(8,"0")}  ${r.padEnd(
47)}  ${i}`)}return t.join(`
`)}function vn(e){try{JSON.parse(e)}catch{return null}let t=0,o=()=>`
`+"  ".repeat(Math.min(t,40));return e.replace(/"(?:[^"\\]|\\.)*"|[[{]\s*[\]}]|[[\]{},:]|\s+/g,s=>s==="{"||s==="["?(t++,s+o()):s==="}"||s==="]"?(t--,o()+s):s===
","?s+o():s===":"?": ":s.startsWith('"')?s:s.replace(/\s+/,""))}var ke=class extends Error{constructor(o,s,r){super(r.charAt(0).toUpperCase()+r.slice(1));this.status=o;this.word=s}status;word},Ie=null,Pe=new EventTarget,Rt=()=>Pe.
dispatchEvent(new Event("change")),lt=()=>Ie,ct=(...e)=>e.some(t=>Ie?.tags.includes(t)),ue=()=>ct("administrator"),ae=()=>ct("administrator","monitoring");function ut(e){
Ie=e,Pe.dispatchEvent(new Event("session"))}function C(e,...t){return String.raw({raw:e},...t.map(encodeURIComponent))}async function kn(e,t,o){if(/\/\.\.?(\/|\?|$)/.
test(t))throw new ke(0,"bad_name","a browser cannot ask for something named . or ..: use pillarctl");let s=o instanceof Blob?o:JSON.stringify(o),r={"x-csrf-toke\
n":Ie?.token??"none"},i=await fetch(t,{method:e,headers:r,body:s}).catch(()=>{throw new ke(0,"unreachable","cannot reach the management agent")});if(i.ok)return i;
let a=await i.json().catch(()=>null);throw Ie&&a?.error==="not_authorized"&&ut(null),new ke(i.status,a?.error??"",a?.reason??`the agent answered ${i.status}`)}async function Fe(e,t,o){
return at(await(await kn(e,t,o)).text()||"null")}var xn=async e=>(await kn("GET",`api/${e}`)).blob();function ge(e,t){return Fe(t===void 0?"GET":"POST",`api/${e}`,
t)}function N(e,t,o){return Fe(e,`api/${t}`,o).finally(Rt)}async function xe(e,t,o,s){let r=i=>i instanceof ke&&i.status===404?null:Promise.reject(i);if(await ge(
o).catch(r))throw new Error(`The ${e} ${t} exists already`);await N("PUT",o,s)}async function wn(){ut(await Fe("GET","console/session").catch(()=>null))}async function Cn(e,t){
ut(await Fe("POST","console/session",{user:e,password:t}))}async function $n(){await Fe("DELETE","console/session"),ut(null)}function Me(e,t){let o=URL.createObjectURL(
new Blob([t],{type:"application/octet-stream"}));Object.assign(document.createElement("a"),{href:o,download:e}).click(),setTimeout(()=>URL.revokeObjectURL(o),6e4)}var Mo=6;function L(e,t=3,o,s){let[r,i]=A({});return te(()=>{if(e===null)return i({});let[a,l]=[0,0],m=async()=>{let u=++l;clearTimeout(a);let p=new ke(0,"no_an\
swer","the broker does not answer");s&&(a=setTimeout(()=>i(h=>({...h,error:h.error??p})),s*1e3));let d=await ge(e,o).then(h=>({value:h,address:e}),h=>({error:h}));
if(u!==l)return;clearTimeout(a);let c=d.error&&(d.error.status===0||d.error.status>=500);i(h=>c?{...h,...d}:d),!document.hidden&&(t>0||c)&&(a=setTimeout(m,(t||3)*
1e3))},f=()=>{document.hidden||t===0||m()};return m(),Pe.addEventListener("change",m),document.addEventListener("visibilitychange",f),()=>{l=NaN,clearTimeout(a),
Pe.removeEventListener("change",m),document.removeEventListener("visibilitychange",f)}},[e,t,JSON.stringify(o)]),r}function Be(e){let t=L(ae()?"pillarbox/status":
"health/checks/is-in-service",e,void 0,Mo);return ae()?t:{...t,value:void 0}}function Ue(e){let[t,o]=A(e);return te(()=>{let s=setTimeout(()=>o(e),150);return()=>clearTimeout(
s)},[e]),t}function dt(e,t){let[,o]=A(0);ve(()=>{let s=()=>o(r=>r+1);return e.addEventListener(t,s),()=>e.removeEventListener(t,s)},[e,t])}function Y(){return L(
"vhosts?columns=name",0).value?.map(e=>e.name)??[]}var Bo=Symbol.for("pv"),Lo=0;function n(e,t,o,s,r,i){t||(t={});var a,l,m=t;if("ref"in m&&typeof e!="function")for(l in m={},t)l=="ref"?a=t[l]:m[l]=t[l];var f={type:e,props:m,key:o,ref:a,__k:null,
__:null,__b:0,__e:null,__c:null,constructor:Bo,__v:--Lo,__i:-1,__u:0};return(r||i)&&(f.__source=r,f.__self=i),D.vnode&&D.vnode(f),f}var Ro={overview:"M3 12h4l3-8 4 16 3-8h4",queues:"M4 5h16v4H4zM4 12h16M4 16h16M4 20h16",exchanges:"M3 12h6m0 0 5-6h7M9 12l5 6h7M18 3l3 3-3 3M18 15l3 3-3 3",routing:"\
M3 9.5h5v5H3zM16 3h5v5h-5zM16 16h5v5h-5zM8 12h4m4-6.5h-4v13h4",connections:"M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",consumers:"M12 3v11m-4-4 4 4 4-4M4 1\
4v5a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-5",users:"M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21c1-4 4-6 8-6s7 2 8 6",vhosts:"m12 3 9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",policies:"\
M4 7h9m4 0h3M4 17h3m4 0h9M13 4h4v6h-4zM7 14h4v6H7z",certificates:"M12 3 4 6v6c0 4 3 8 8 9 5-1 8-5 8-9V6zm-3 9 2 2 4-4",links:"M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0\
-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",cluster:"M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01",system:"M7 7h10v10H7zM10 3v4m4-4v4m-4 10v4m4-4v4M3 10\
h4m-4 4h4m10-4h4m-4 4h4",good:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m5 0 3 3 5-6",warn:"M12 4 2 20h20zm0 6v4m0 3h.01",bad:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m9-4\
v5m0 3h.01",empty:"M3 13 6 5h12l3 8v6H3zm0 0h5l1 3h6l1-3h5",search:"M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0m12 5 5 5",theme:"M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10",
leave:"M10 4H5v16h5m5-12 4 4-4 4m4-4H9",menu:"M4 7h16M4 12h16M4 17h16"};function pe({name:e}){return n("svg",{class:"icon",viewBox:"0 0 24 24","aria-hidden":"tr\
ue",children:n("path",{d:Ro[e]})})}function R({title:e,parent:t,about:o,actions:s,children:r}){return te(()=>{document.title=`${e} \xB7 Pillarbox`},[e]),n(b,{children:[n("header",{class:"page-hea\
d",children:[n("div",{children:[t&&n("a",{class:"parent",href:`#/${t.toLowerCase()}`,children:["\u2039 ",t]}),n("h1",{children:e}),o&&n("p",{class:"about",children:o})]}),
n("div",{class:"actions",children:s})]}),r]})}function P({title:e,actions:t,children:o}){return n("section",{class:"card","aria-label":e,children:[e&&n("header",
{children:[n("h2",{children:e}),n("div",{class:"actions",children:t})]}),o]})}var He=sn(!1);function v({kind:e,onlyReads:t,disabled:o,...s}){let r=it(He)&&!t;return n(
"button",{type:"button",class:`button ${e??""}`,disabled:o||r,...s})}function M({tone:e="plain",children:t}){return n("span",{class:`badge ${e}`,children:t})}function _e({
of:e}){return n("span",{class:"flags",children:Object.keys(e).map(t=>e[t]?n(M,{children:t}):null)})}function I({tone:e,title:t,children:o}){return n("div",{class:`\
notice ${e}`,role:e==="bad"?"alert":void 0,children:[n(pe,{name:e}),n("p",{children:[n("strong",{children:t})," ",n("span",{children:o})]})]})}function S({icon:e="\
empty",title:t,children:o}){return n("div",{class:"empty",children:[n(pe,{name:e}),n("strong",{children:t}),o&&n("p",{children:o})]})}function O({from:e,children:t}){
if(e.value!==void 0)return n(b,{children:t(e.value)});if(!e.error)return n("div",{class:"loading",role:"status","aria-label":"Loading",children:[n("i",{}),n("i",
{}),n("i",{})]});if(e.error.status===404)return n(S,{icon:"search",title:"Not found",children:"It may have been deleted or closed."});let o=e.error.status===401?
"You may not see this":"This could not be loaded";return n("div",{role:"alert",children:n(S,{icon:"bad",title:o,children:e.error.message})})}function mt({of:e}){
return n("dl",{class:"stats",children:e.map(([t,o,s])=>n("div",{children:[n("dt",{children:t}),n("dd",{children:[o,s&&n("small",{children:s})]})]}))})}function se({
of:e}){return n("dl",{class:"facts",children:e.map(([t,o])=>n("div",{children:[n("dt",{children:t}),n("dd",{children:o??n(F,{})})]}))})}var F=()=>n("span",{class:"\
faint",children:"\u2014"});function re({of:e}){let t=Object.entries(e).map(([o,s])=>n("code",{children:[o,": ",ne(s)]}));return t.length?n("span",{class:"flags",
children:t}):n(F,{})}function pt({label:e,options:t,value:o,onChange:s}){return n("div",{class:"choice",role:"group","aria-label":e,children:t.map(([r,i])=>n("b\
utton",{type:"button","aria-pressed":r===o,onClick:()=>s(r),children:i}))})}function Qe({label:e,options:t,value:o,onChange:s}){return n("select",{"aria-label":e,
value:o,onChange:r=>s(r.currentTarget.value),children:t.map(([r,i])=>n("option",{value:r,children:i}))})}var be=e=>e||"(default)",Ne=(e,t)=>C`exchanges/${e}/${t||
"amq.default"}`;function we({vhost:e,name:t}){return n("a",{class:"name",href:C`#/queues/${e}/${t}`,children:t})}function je({vhost:e,name:t}){return n("a",{class:"\
name",href:`#/${Ne(e,t)}`,children:be(t)})}function Dt({name:e}){return n("a",{class:"name",href:C`#/connections/${e}`,children:e.replace("->","\u2192")})}var Ve=class{constructor(t){this.form=t}form;text=t=>String(this.form.get(t)??"");flag=t=>this.form.has(t);file=t=>this.form.get(t);json=t=>At(this.text(t),t)};
function At(e,t){try{let o=at(e.trim()||"{}");if(o instanceof Object&&!Array.isArray(o))return o}catch{}throw new Error(`The ${t} must be a JSON object, such as\
 {"name": "value"}`)}var Do=6e4,Tn=new EventTarget,he={};function ht(e){Object.assign(he,e),Tn.dispatchEvent(new Event("change"))}var E=e=>ht({question:e});function Ce(e,t=6e3){
clearTimeout(he.timer),ht({note:e,timer:setTimeout(()=>ht({note:void 0}),t)})}var fe=e=>({name:"vhost",label:"Vhost",options:e});function le(e,t,o,s){return{name:e,
label:t,kind:"lines",hint:o,optional:!0,value:s&&JSON.stringify(s,null,2)}}function Sn(){return dt(Tn,"change"),te(()=>()=>{he.question=he.note=void 0},[]),n(b,
{children:[he.question&&n(Ao,{question:he.question},he.question),n("div",{role:"status",children:he.note&&n("p",{class:"toast",children:he.note})})]})}function Ao({
question:e}){let t=me(null),[o,s]=A({});ve(()=>t.current?.showModal(),[]);let r=async a=>{s({busy:!0});try{Ce(await e.submit(new Ve(new FormData(a)))),t.current?.
close()}catch(l){let{message:m}=l;t.current?.open?s({error:m}):Ce(`${e.action} failed: ${m}`,Do)}};return n("dialog",{ref:t,"aria-labelledby":"question",onClose:()=>he.
question===e&&ht({question:void 0}),children:n("form",{onSubmit:a=>(a.preventDefault(),o.busy||r(a.currentTarget)),children:[n("h2",{id:"question",children:e.title}),
e.text&&n("p",{children:e.text}),e.fields?.map(a=>n(Oo,{field:a})),o.error&&n(I,{tone:"bad",title:o.error}),n("footer",{class:"actions",children:[n(v,{onClick:()=>t.
current?.close(),children:o.busy?"Hide":"Cancel"}),n("button",{class:`button primary ${e.destroys?"danger":""}`,"aria-busy":o.busy,children:o.busy?"Working\u2026":
e.action})]})]})})}function Oo({field:{name:e,label:t,kind:o,options:s,value:r,hint:i,optional:a}}){if(o==="checkbox")return n("label",{class:"check",children:[
n("input",{type:"checkbox",name:e,defaultChecked:r===!0})," ",t]});let l={name:e,id:`field-${e}`,required:!a,"aria-describedby":i&&`hint-${e}`},m=typeof r=="str\
ing"?r:"";return n("div",{class:"field",children:[n("label",{for:l.id,children:t}),s?n("select",{...l,children:s.map(f=>n("option",{value:f,defaultSelected:f===
r,children:f}))}):o==="lines"?n("textarea",{...l,rows:Math.min(10,Math.max(3,m.split(`
`).length)),spellcheck:!1,defaultValue:m}):o==="file"?n("input",{...l,type:"file"}):o==="password"?n("input",{...l,type:"password",autocomplete:"new-password"}):
n("input",{...l,type:"text",inputMode:o&&"numeric",autocomplete:"off",autocapitalize:"off",spellcheck:!1,defaultValue:m}),i&&n("small",{id:`hint-${e}`,children:i})]})}var qo=50;function X({columns:e,rows:t,empty:o,order:s,onOrder:r}){if(t.length===0)return n(b,{children:o});let i=({title:a,sort:l,kind:m})=>{if(!l||!r)return n(
"th",{class:m,children:m==="buttons"?n("span",{class:"unseen",children:a}):a});let f=s?.field===l,u=f?!s.reverse:m?.includes("number")??!1;return n("th",{class:m,
"aria-sort":f?s.reverse?"descending":"ascending":void 0,children:n("button",{type:"button",onClick:()=>r({field:l,reverse:u}),children:a})})};return n("div",{class:"\
scroll",children:n("table",{children:[n("thead",{children:n("tr",{children:e.map(i)})}),n("tbody",{children:t.map(a=>n("tr",{children:e.map(({cell:l,kind:m})=>n(
"td",{class:m,children:l(a)}))}))})]})})}function j({address:e,columns:t,empty:o,search:s,vhosts:r=[]}){let[i,a]=A(""),[l,m]=A(""),[f,u]=A(),[p,d]=A(1),c=Ue(i),
[h,$]=[f?.field??"",`${f?.reverse??""}`],y=new URLSearchParams({page:`${p}`,page_size:`${qo}`,name:c,sort:h,sort_reverse:$}),k=L(`${e}${l&&`/${encodeURIComponent(
l)}`}?${y}`);te(()=>d(1),[c,l,f,k.error?.status===400]);let T=c?n(S,{icon:"search",title:`No ${s} match \u201C${c}\u201D`}):o;return n(b,{children:[s&&n("div",{
class:"toolbar",children:[n("label",{class:"search",children:[n(pe,{name:"search"}),n("input",{type:"search","aria-label":`Search ${s}`,placeholder:`Search ${s}`,
value:i,onInput:g=>a(g.currentTarget.value)}),n("kbd",{"aria-hidden":"true",children:"/"})]}),r.length>1&&n(Qe,{label:"Vhost",value:l,onChange:m,options:[["","A\
ll vhosts"],...r.map(g=>[g,g])]}),k.value&&n("span",{class:"faint",children:[x(k.value.filtered_count)," of ",x(k.value.total_count)]})]}),n(O,{from:k,children:({
items:g,page_count:w})=>n(b,{children:[n(X,{columns:t,rows:g,empty:T,order:f,onOrder:u}),w>1&&n("footer",{class:"toolbar",children:[n("span",{class:"faint",children:[
"Page ",x(p)," of ",x(w)]}),n(v,{onlyReads:!0,disabled:p<=1,onClick:()=>d(p-1),children:"Previous"}),n(v,{onlyReads:!0,disabled:p>=w,onClick:()=>d(p+1),children:"\
Next"})]})]})})]})}var ft="pillarbox/certificates";function En(e){let t=Math.floor(((e??1/0)-Date.now()/1e3)/86400);return t<0?n(M,{tone:"bad",children:"Expired"}):t<30?n(M,{tone:"\
warn",children:[Q(t,"day")," left"]}):n(M,{tone:"good",children:"Valid"})}var Io=[{title:"Use",cell:e=>n("span",{class:"name",children:e.name})},{title:"Subject",
kind:"extra",cell:e=>e.subject},{title:"State",cell:e=>En(e.expires_at)},{title:"Expires",kind:"number",cell:e=>Lt(e.expires_at)}],Fo=[{title:"User",cell:e=>n("\
span",{class:"name",children:e.user??n(F,{})})},{title:"Serial",kind:"extra",cell:e=>n("code",{children:e.serial})},{title:"State",cell:e=>e.revoked_at?n(M,{tone:"\
bad",children:"Revoked"}):En(e.expires_at)},{title:"Expires",kind:"number extra",cell:e=>e.expires_at?Lt(e.expires_at):n(F,{})},{title:"Actions",kind:"buttons",
cell:e=>!e.revoked_at&&n(v,{kind:"quiet",onClick:()=>Qo(e),children:"Revoke"})}];function Pn(){let e=L(ft,30);return n(R,{title:"Certificates",children:n(O,{from:e,
children:({own:t,clients:o})=>n(b,{children:[n(P,{title:"The broker's",actions:n(v,{onClick:Ho,children:"Install a certificate"}),children:n(X,{columns:Io,rows:t,
empty:n(S,{icon:"certificates",title:"The broker has no certificate"})})}),n(P,{title:"Issued to clients",actions:n(v,{kind:"primary",onClick:Uo,children:"Issue\
 a certificate"}),children:n(X,{columns:Fo,rows:o,empty:n(S,{icon:"certificates",title:"None issued yet",children:"A client with a certificate needs no password\
."})})})]})})})}function Uo(){E({title:"Issue a client certificate",text:"You get one file with the certificate, its key and the authority's certificate. The br\
oker keeps no copy of the key.",action:"Issue and download",fields:[{name:"user",label:"User"},{name:"days",label:"Days",kind:"number",value:"365"}],async submit({
text:e}){let t={user:e("user"),days:e("days")},{certificate:o,key:s,ca:r}=await N("POST",`${ft}/clients`,t);return Me(`${t.user}.pem`,[o,s,r].join("")),`Issued \
a certificate for ${t.user}`}})}function Ho(){E({title:"Install a server certificate",text:"It replaces the present one for new connections, so clients must tru\
st its authority.",action:"Install",fields:[{name:"pem",label:"The chain and the key, in PEM",kind:"lines"}],submit:({text:e})=>N("PUT",`${ft}/server`,{pem:e("p\
em")}).then(()=>"Installed the certificate")})}function Qo({serial:e,user:t}){E({title:`Revoke this certificate of ${t}?`,text:"Connections that showed it are c\
losed, and it is refused for good.",action:"Revoke",destroys:!0,submit:()=>N("DELETE",ft+C`/clients/${e}`).then(()=>"Revoked the certificate")})}var[gt,Le,Nn,Mn,Bn]=[168,62,16,8,26],jo=[5,15,30,60,120,300,600,900,1800,3600,7200,14400,21600,43200],Vo=150;function ee({title:e,series:t,lines:o,format:s,span:r,
note:i}){let a=me(null),[l,m]=A(400),[f,u]=A();ve(()=>{let _=new ResizeObserver(()=>m(a.current?.clientWidth??400));return _.observe(a.current),()=>_.disconnect()},
[]);let p=o.map(([_])=>t?.names.indexOf(_)??-1),d=(t?.points??[]).map(([_,B])=>({time:_,values:p.map(q=>B[q]??null)})),c=d.at(-1)?.time??t?.now??0,h=Math.min(c-
10,Math.max(c-r,d[0]?.time??c)),$=zo(Math.max(0,...d.flatMap(({values:_})=>_.map(B=>B??0))),s===U),y=_=>Le+(_-h)/(c-h)*(l-Le-Nn),k=_=>gt-Bn-_/$*(gt-Mn-Bn),T=_=>Math.
abs(y(_)-(f??l)),g=d.toSorted((_,B)=>T(_.time)-T(B.time))[0],w=_=>{let B=[];return d.forEach(({time:q,values:V},G)=>{let[H,J]=[V[_],d[G-1]];if(H==null||q<h)return;
(!(J?.values[_]!=null&&q-J.time<=Math.max(Vo,r/50))||B.length===0)&&B.push([]),B.at(-1).push([y(q),k(H)])}),B},W=jo.find(_=>y(h+_)-Le>84)??43200,ie=[];for(let _=Math.
ceil(h/W)*W;y(_)<l-28;_+=W)ie.push(_);return n("section",{class:"card chart","aria-label":e,children:[n("header",{children:[n("h2",{children:e}),n("span",{class:"\
faint",children:f!==void 0&&g?Ln(g.time,!0):i})]}),n("ul",{class:"legend",children:o.map(([,_],B)=>{let q=g?.values[B];return n("li",{class:`line-${B}`,children:[
_," ",n("b",{children:q==null?"\u2014":s(q)})]})})}),n("div",{ref:a,onPointerLeave:()=>u(void 0),onPointerMove:_=>u(_.clientX-_.currentTarget.getBoundingClientRect().
left),children:n("svg",{width:l,height:gt,"aria-hidden":"true",children:[[0,$/2,$].map(_=>n(b,{children:[n("path",{class:"grid",d:`M${Le} ${k(_)}H${l-Nn}`}),n("\
text",{x:Le-8,y:k(_)+4,"text-anchor":"end",children:s(_)})]})),d.length<2?n("text",{x:(l+Le)/2,y:k($*.72),"text-anchor":"middle",children:t?"Collecting figures\u2026":
"No figures yet"}):ie.map(_=>n("text",{x:y(_),y:gt-8,"text-anchor":"middle",children:Ln(_,W<60)})),o.map((_,B)=>n("g",{class:`line-${B}`,children:w(B).map(q=>n(
b,{children:[B===0&&n("path",{class:"area",d:`M${q[0][0]} ${k(0)}L${q.join(" ")}V${k(0)}z`}),n("path",{class:"stroke",d:`M${q[0]}L${q.join(" ")}`})]}))})).reverse(),
f!==void 0&&g&&n("path",{class:"cursor",d:`M${y(g.time)} ${Mn}V${k(0)}`})]})})]})}function Ln(e,t){return new Date(e*1e3).toLocaleTimeString("en-GB",{timeStyle:t?
"medium":"short"})}function zo(e,t){if(t)return 2**Math.ceil(Math.log2(Math.max(e,2)));if(e===0)return 2;let o=10**Math.floor(Math.log10(e));return o*([2,3,4,6,
8].find(s=>s*o>=e)??10)}var Wo=1e4;function ze({consumers:e,oldest_message_age_ms:t,message_stats:o,messages_ready_details:s}){let r=o.ack_details.rate>0||s.rate<-1,i=o.deliver_get_details.
rate-o.redeliver_details.rate;return e>0&&(t??0)>Wo&&!r&&i<.1}function Ot({queue:e}){let{publish_details:t,deliver_get_details:o}=e.message_stats;return it(He)?
n(M,{children:"Copy"}):ze(e)?n(M,{tone:"bad",children:"Stuck"}):e.consumers===0&&e.messages_ready>0?n(M,{tone:"warn",children:"No consumers"}):t.rate+o.rate>0?n(
M,{tone:"good",children:"Flowing"}):n(M,{children:"Idle"})}function We(e){return e?[{title:"Vhost",sort:"vhost",kind:"extra",cell:t=>t.vhost}]:[]}var de=({rate:e})=>e>
0?ce(e):n(F,{});function qt(e){let t=({oldest_message_age_ms:o})=>o===null?n(F,{}):oe(o/1e3);return[{title:"Queue",sort:"name",cell:o=>n(we,{vhost:o.vhost,name:o.
name})},...We(e),{title:"State",cell:o=>n(Ot,{queue:o})},{title:"Ready",sort:"messages_ready",kind:"number",cell:o=>x(o.messages_ready)},{title:"Unacked",sort:"\
messages_unacknowledged",kind:"number extra",cell:o=>x(o.messages_unacknowledged)},{title:"Oldest",sort:"oldest_message_age_ms",kind:"number extra",cell:t},{title:"\
Consumers",sort:"consumers",kind:"number extra",cell:o=>x(o.consumers)},{title:"In",sort:"message_stats.publish_details.rate",kind:"number extra",cell:o=>de(o.message_stats.
publish_details)},{title:"Out",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:o=>de(o.message_stats.deliver_get_details)}]}function Rn(){
let e=Y(),t=()=>E({title:"New queue",action:"Create queue",fields:[{name:"name",label:"Name"},fe(e),{name:"durable",label:"Durable: it outlives a restart",kind:"\
checkbox",value:!0},{name:"auto_delete",label:"Delete it when its last consumer leaves",kind:"checkbox"},le("arguments","Arguments",'Such as {"x-dead-letter-exc\
hange": "dead", "x-max-length": 10000}')],async submit({text:o,flag:s,json:r}){let i={durable:s("durable"),auto_delete:s("auto_delete"),arguments:r("arguments")};
return await N("PUT",C`queues/${o("vhost")}/${o("name")}`,i),`Created queue ${o("name")}`}});return n(R,{title:"Queues",actions:n(v,{kind:"primary",disabled:!e.
length,onClick:t,children:"New queue"}),children:n(P,{children:n(j,{address:"queues",search:"queues",vhosts:e,columns:qt(e.length>1),empty:n(S,{title:"No queues\
 yet",children:"Applications declare their own, or you can make one here."})})})})}var Dn=e=>n(M,{tone:e.state==="running"?"good":"warn",children:Z(e.state)}),An=e=>e.user_provided_name==null?null:ne(e.user_provided_name),Go=[{title:"Connectio\
n",sort:"name",cell:e=>n(b,{children:[n(Dt,{name:e.name})," ",n("span",{class:"faint",children:An(e)})]})},{title:"User",sort:"user",cell:e=>e.user??n(F,{})},{title:"\
State",sort:"state",cell:Dn},{title:"Protocol",sort:"protocol",kind:"extra",cell:e=>n(b,{children:[e.protocol," ",n(_e,{of:{TLS:e.ssl_protocol}})]})},{title:"Ch\
annels",sort:"channels",kind:"number extra",cell:e=>x(e.channels)},{title:"Publishes",sort:"message_stats.publish_details.rate",kind:"number extra",cell:e=>de(e.
message_stats.publish_details)},{title:"Receives",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:e=>de(e.message_stats.deliver_get_details)}],
Jo=[{title:"Channel",cell:e=>e.number},{title:"Mode",kind:"extra",cell:({confirm:e,transactional:t})=>n(_e,{of:{confirms:e,transactional:t,plain:!e&&!t}})},{title:"\
Consumers",kind:"number",cell:e=>x(e.consumer_count)},{title:"Prefetch",kind:"number extra",cell:e=>e.prefetch_count||n(F,{})},{title:"Unacked",kind:"number",cell:e=>x(
e.messages_unacknowledged)},{title:"Unconfirmed",kind:"number extra",cell:e=>x(e.messages_unconfirmed)}];function Ko({stalled:e,active:t,prefetch_count:o,messages_unacknowledged:s}){
return e?n(M,{tone:"warn",children:"Not reading"}):o>0&&s>=o?n(M,{tone:"warn",children:"Full"}):t?n(M,{tone:"good",children:"Active"}):n(M,{children:"Standing b\
y"})}var It=[{title:"Consumer",sort:"consumer_tag",cell:e=>n("span",{class:"name",children:e.consumer_tag})},{title:"State",cell:Ko},{title:"Connection",sort:"c\
hannel_details.connection_name",kind:"extra",cell:e=>n(Dt,{name:e.channel_details.connection_name})},{title:"Prefetch",sort:"prefetch_count",kind:"number extra",
cell:e=>e.ack_required?e.prefetch_count||n(F,{}):"no acks"},{title:"Unacked",sort:"messages_unacknowledged",kind:"number extra",cell:e=>x(e.messages_unacknowledged)},
{title:"Actions",kind:"buttons",cell:e=>n(v,{kind:"quiet",onClick:()=>Fn(e.channel_details.connection_name),children:"Disconnect"})}];function On(){return n(R,{
title:"Connections",children:n(P,{children:n(j,{address:"connections",search:"connections",columns:Go,empty:n(S,{icon:"connections",title:"No client is connecte\
d"})})})})}function qn(){let e={title:"Queue",sort:"queue.name",cell:t=>n(we,{...t.queue})};return n(R,{title:"Consumers",children:n(P,{children:n(j,{address:"c\
onsumers",search:"consumers",vhosts:Y(),columns:It.toSpliced(1,0,e),empty:n(S,{icon:"consumers",title:"Nobody is consuming"})})})})}function In({name:e}){let t=C`connections/${e}`,
o=L(t),s=L(`pillarbox/history/${t}`).value,r=o.value;return n(R,{title:e.replace("->","\u2192"),parent:"Connections",about:r&&n(b,{children:[Dn(r)," ",An(r)]}),
actions:r&&n(v,{kind:"danger",onClick:()=>Fn(e),children:"Close connection"}),children:n(O,{from:o,children:i=>n(b,{children:[n("div",{class:"columns",children:[
n(ee,{title:"Messages",series:s,span:1800,format:ce,lines:[["published","Published"],["delivered","Received"]]}),n(ee,{title:"Bytes a second",series:s,span:1800,
format:U,lines:[["bytes_in","From the client"],["bytes_out","To the client"]]})]}),n(P,{title:"Channels",children:n(j,{address:`${t}/channels`,columns:Jo,empty:n(
S,{title:"No channels"})})}),n(P,{title:"Details",children:n(se,{of:[["User",i.user],["Vhost",i.vhost],["Protocol",`${i.protocol}, ${i.ssl_protocol??"unencrypte\
d"}`],["Port's role",i.role],["Heartbeat",i.timeout?oe(i.timeout):null],["Connected",new Date(i.connected_at).toLocaleString("en-GB")],["Client",n(re,{of:i.client_properties})]]})})]})})})}
function Fn(e){E({title:"Close this connection?",text:`The client at ${e.split(" ")[0]} is cut off. Messages that it holds go back to their queues, and its excl\
usive queues are deleted.`,action:"Close connection",destroys:!0,submit:()=>N("DELETE",C`connections/${e}`).then(()=>"Closed the connection")})}var Zo=[{title:"From",sort:"source",cell:({vhost:e,source:t})=>n(je,{vhost:e,name:t})},{title:"Key",sort:"routing_key",cell:({routing_key:e})=>e?n("code",{children:e}):
n(F,{})},{title:"Arguments",kind:"extra",cell:e=>n(re,{of:e.arguments})},{title:"To",sort:"destination",cell:({vhost:e,destination:t,destination_type:o})=>o==="\
queue"?n(we,{vhost:e,name:t}):n(b,{children:[n(je,{vhost:e,name:t})," ",n(M,{children:"exchange"})]})},{title:"Actions",kind:"buttons",cell:e=>e.source&&n(v,{kind:"\
quiet",onClick:()=>Yo(e),children:"Unbind"})}];function Ge({title:e,vhost:t,address:o,queue:s,source:r}){let i=s?[{name:"source",label:"From exchange"}]:[{name:"\
kind",label:"To",options:["queue","exchange"]},{name:"destination",label:"Named"}];return n(P,{title:e,actions:(s||r)&&n(v,{onClick:()=>E({title:"New binding",action:"\
Bind",fields:[...i,{name:"key",label:"Routing key",optional:!0},le("arguments","Arguments",'Such as {"x-match": "any", "region": "eu"}')],async submit({text:l,json:m}){
let f=Un(t,r??l("source"),l("kind")||"queue",s??l("destination"));return await N("POST",f,{routing_key:l("key"),arguments:m("arguments")}),"Added the binding"}}),
children:"New binding"}),children:n(j,{address:o,columns:Zo,empty:n(S,{icon:"routing",title:"No bindings"})})})}function Un(e,t,o,s){return C`bindings/${e}/e/${t}/${o.
charAt(0)}/${s}`}function Yo({vhost:e,source:t,destination:o,destination_type:s,routing_key:r,properties_key:i}){let a=Un(e,t,s,o)+C`/${i}`;E({title:"Remove thi\
s binding?",text:`${t} will stop sending messages to ${o} by the key \u201C${r}\u201D.`,action:"Unbind",destroys:!0,submit:()=>N("DELETE",a).then(()=>"Removed t\
he binding")})}var Hn=({durable:e,internal:t,auto_delete:o})=>n(_e,{of:{durable:e,internal:t,"auto-delete":o}});function Qn(){let e=Y(),t=[{title:"Exchange",sort:"name",cell:({
vhost:s,name:r})=>n(je,{vhost:s,name:r})},...We(e.length>1),{title:"Type",sort:"type",cell:s=>s.type},{title:"Features",kind:"extra",cell:Hn},{title:"Bindings",
sort:"bindings",kind:"number extra",cell:s=>x(s.bindings)},{title:"In",sort:"message_stats.publish_in_details.rate",kind:"number",cell:s=>de(s.message_stats.publish_in_details)},
{title:"Out",sort:"message_stats.publish_out_details.rate",kind:"number extra",cell:s=>de(s.message_stats.publish_out_details)}],o=()=>E({title:"New exchange",action:"\
Create exchange",fields:[{name:"name",label:"Name"},fe(e),{name:"type",label:"Type",value:"topic",hint:"direct, fanout, topic, headers, or an x- type such as x-\
consistent-hash"},{name:"durable",label:"Durable: it outlives a restart",kind:"checkbox",value:!0},{name:"internal",label:"Internal: only other exchanges send t\
o it",kind:"checkbox"},le("arguments","Arguments",'Such as {"alternate-exchange": "unrouted"}')],async submit({text:s,flag:r,json:i}){let a={type:s("type"),durable:r(
"durable"),internal:r("internal"),arguments:i("arguments")};return await N("PUT",Ne(s("vhost"),s("name")),a),`Created exchange ${s("name")}`}});return n(R,{title:"\
Exchanges",actions:n(v,{kind:"primary",disabled:!e.length,onClick:o,children:"New exchange"}),children:n(P,{children:n(j,{address:"exchanges",search:"exchanges",
vhosts:e,columns:t,empty:n(S,{title:"No exchanges"})})})})}function jn({vhost:e,name:t}){let o=Ne(e,t),s=L(o),r=L(`pillarbox/history/${o}`).value,i=s.value,a=()=>E(
{title:`Delete ${t}?`,text:"Its bindings go with it, and publishing to it will fail. Queues keep their messages.",action:"Delete",destroys:!0,async submit(){return await N(
"DELETE",o),location.hash="#/exchanges",`Deleted exchange ${t}`}}),l=i&&n(b,{children:[n("a",{class:"button",href:C`#/routing/${e}/${i.name}`,children:"Show rou\
ting"}),!i.internal&&n(v,{onClick:()=>Ft(e,i.name,""),children:"Publish"}),!t.startsWith("amq.")&&n(v,{kind:"danger",onClick:a,children:"Delete exchange"})]}),m=i&&
n(b,{children:[n(M,{children:i.type}),n(M,{children:["vhost ",e]}),Hn(i)]});return n(R,{title:be(i?.name??t),parent:"Exchanges",about:m,actions:l,children:n(O,{
from:s,children:f=>n(b,{children:[n("div",{class:"columns",children:[n(ee,{title:"Rates",series:r,span:1800,format:ce,lines:[["in","In"],["out","Out"]]}),n(P,{title:"\
Details",children:n(se,{of:[["Messages in",x(f.message_stats.publish_in)],["Messages out",x(f.message_stats.publish_out)],["Arguments",n(re,{of:f.arguments})],[
"Policy",f.policy]]})})]}),n(Ge,{title:"Sends to",vhost:e,address:`${o}/bindings/source`,source:f.name}),f.name&&n(Ge,{title:"Receives from",vhost:e,address:`${o}\
/bindings/destination`})]})})})}function Ft(e,t,o){E({title:`Publish to ${t||o||"the default exchange"}`,action:"Publish",fields:[...o?[]:[{name:"key",label:"Ro\
uting key",optional:!0}],{name:"body",label:"Body",kind:"lines",optional:!0},le("headers","Headers",'Such as {"region": "eu"}'),le("properties","Properties",'Su\
ch as {"content_type": "application/json"}'),{name:"persistent",label:"Persistent",kind:"checkbox",value:!0}],async submit({text:s,flag:r,json:i}){let a={delivery_mode:r(
"persistent")?2:1,headers:i("headers"),...i("properties")},l={routing_key:o||s("key"),payload:s("body"),payload_encoding:"string",properties:a},{routed:m}=await N(
"POST",`${Ne(e,t)}/publish`,l);if(!m)throw new Error("No queue took the message, so it was dropped");return"Published the message"}})}function Xo({reachable:e,in_step:t,copy:o,trouble:s}){return e?o?n(b,{children:[n(M,{tone:"warn",children:"Copying"}),n("small",{children:[U(o[0])," of ",U(o[1])]})]}):
t?n(M,{tone:"good",children:"In step"}):n(M,{tone:"warn",children:"Not in step"}):n(b,{children:[n(M,{tone:"bad",children:"Unreachable"}),n("small",{children:s})]})}
var es=[{title:"Member",cell:({name:e,address:t})=>n(b,{children:[n("span",{class:"name",children:e}),n("small",{children:t})]})},{title:"Role",cell:({role:e,voter:t})=>n(
b,{children:[Z(e),n("small",{children:!t&&"no vote yet"})]})},{title:"State",cell:Xo},{title:"Behind by",kind:"number extra",cell:({lag_bytes:e})=>e?U(e):n(F,{})}];
function Ut({active:e,copies:t,detail:o,members:s}){if(o)return _n(o);if(!e)return"No member is active.";let r=s.filter(a=>!a.in_step).map(a=>a.name);return[r.length>
0&&`Not in step: ${r.join(", ")}.`,t===1&&"Messages have only one copy."].filter(Boolean).join(" ")||void 0}var Je=e=>e?.cluster&&e.cluster.role!=="active"?e.cluster:
void 0;function _t({cluster:{active:e}}){return n(I,{tone:"warn",title:"This is a standby's copy, and is read-only.",children:e?n(b,{children:["Clients are on t\
he active, ",n("b",{children:e}),": use its console for changes."]}):"No member serves clients now."})}function bt({cluster:{active:e,role:t}}){return n(P,{children:n(
S,{icon:"cluster",title:t==="standby"?"This member is a standby":"This member is not the active",children:[e?n(b,{children:["Queues and clients are on the activ\
e, ",n("b",{children:e}),": use its console."]}):"No member serves clients now."," ",n("a",{href:"#/cluster",children:"See the cluster"})]})})}function Vn(){let{
value:e,error:t}=Be(2);return n(R,{title:"Cluster",children:n(O,{from:t?{error:t}:{value:e},children:({cluster:o})=>o?n(ts,{cluster:o}):n(P,{children:n(S,{icon:"\
cluster",title:"This broker runs alone",children:["A cluster outlives the loss of a machine. Start one with ",n("code",{children:"pillarctl cluster init"}),"."]})})})})}
function ts({cluster:e}){let t=Ut(e);return n(b,{children:[t?n(I,{tone:"warn",title:t}):n(I,{tone:"good",title:"Every member is in step."}),n(P,{title:"Members",
children:n(X,{columns:es,rows:e.members,empty:n(S,{icon:"cluster",title:"No members are known yet"})})}),n(P,{title:"State",children:n(se,{of:[["This member",`${e.
name} (${e.role})`],["Active member",e.active],["Copies of a message",x(e.copies)],["With no standby",e.require_standby?"Nothing is confirmed":"Confirms go on"],
["Floating address",e.floating_address],["Failovers seen",x(e.failovers)]]})})]})}var ns={starting:"plain",running:"good",blocked:"warn",down:"bad"},zn="amqp:// is the vhost chosen above, on this broker. Another is amqps://user:password@host:\
port/vhost.",Ht="amqp:///",os=(e,t)=>/^amqps?:\/\/\/?$/i.test(e.trim())?Ht+encodeURIComponent(t):e,ss=e=>e.startsWith(Ht)?`this broker, vhost ${decodeURIComponent(
e.slice(Ht.length))}`:e,Wn=({uri:e,queue:t,exchange:o})=>n(b,{children:[t??o,n("small",{children:ss(e)})]}),rs=[{title:"Link",cell:({name:e,kind:t})=>n(b,{children:[
n("span",{class:"name",children:e}),n("small",{children:t==="shovel"?t:`federated ${t}`})]})},{title:"From",kind:"extra",cell:e=>Wn(e.source)},{title:"To",kind:"\
extra",cell:e=>Wn(e.destination)},{title:"State",cell:({state:e,problem:t})=>n(b,{children:[n(M,{tone:ns[e],children:Z(e)}),n("small",{children:t})]})},{title:"\
Forwarded",kind:"number extra",cell:e=>x(e.forwarded)},{title:"Actions",kind:"buttons",cell:e=>ue()&&n(v,{kind:"quiet",onClick:()=>as(e),children:"Reconnect"})}],
is=[{title:"Name",cell:({name:e,vhost:t})=>n(b,{children:[n("span",{class:"name",children:e}),n("small",{children:["vhost ",t]})]})},{title:"Kind",cell:({component:e,
status:t})=>n(b,{children:[e,n("small",{children:t.problem})]})},{title:"Settings",kind:"extra",cell:({value:e})=>n(re,{of:{...e}})},{title:"Actions",kind:"butt\
ons",cell:e=>n(v,{kind:"quiet",onClick:()=>ls(e),children:"Delete"})}];function Gn(){let e=Y(),t=L("pillarbox/links"),o=(a,l,m,f)=>()=>E({title:`New ${l}`,text:m,
action:"Create",fields:[{name:"name",label:"Name"},fe(e),...f,le("settings","More settings","Any other fields of the parameter, in JSON")],async submit({text:u,
json:p}){let d=h=>h.endsWith("uri")?os(u(h),u("vhost")):u(h),c={...Object.fromEntries(f.map(({name:h})=>[h,d(h)])),...p("settings")};return await xe(l,u("name"),
C`parameters/${a}/${u("vhost")}/${u("name")}`,{value:c}),`Created ${l} ${u("name")}`}}),s=o("shovel","shovel","It moves every message from one queue to another,\
 and loses none.",[{name:"src-uri",label:"From broker",value:"amqp://",hint:zn},{name:"src-queue",label:"From queue"},{name:"dest-uri",label:"To broker",value:"\
amqp://"},{name:"dest-queue",label:"To queue"}]),r=o("federation-upstream","upstream","A policy with federation-upstream then chooses the exchanges and queues t\
hat draw from it.",[{name:"uri",label:"Broker",hint:zn}]),i=ue()&&e.length>0&&n(b,{children:[n(v,{onClick:r,children:"New upstream"}),n(v,{kind:"primary",onClick:s,
children:"New shovel"})]});return n(R,{title:"Links",about:"Shovels and federation carry messages between brokers.",actions:i,children:[n(P,{title:"State",children:n(
O,{from:t,children:a=>n(X,{columns:rs,rows:a,empty:n(S,{icon:"links",title:"No links yet"})})})}),ue()&&n(P,{title:"Parameters",children:n(j,{address:"parameter\
s",columns:is,empty:n(S,{icon:"policies",title:"No shovels, upstreams or push subscriptions"})})})]})}function as({vhost:e,name:t}){E({title:`Reconnect ${t}?`,text:"\
Messages that are on their way may be sent twice.",action:"Reconnect",submit:()=>N("DELETE",C`shovels/vhost/${e}/${t}/restart`).then(()=>`Reconnecting ${t}`)})}
function ls({component:e,vhost:t,name:o}){E({title:`Delete ${o}?`,text:"Messages stop flowing through it. What it has collected from an exchange, and not yet pa\
ssed on, is deleted.",action:"Delete",destroys:!0,submit:()=>N("DELETE",C`parameters/${e}/${t}/${o}`).then(()=>`Deleted ${o}`)})}function Jn(){let[e,t]=A({}),o=me(null);te(()=>{document.title="Log in \xB7 Pillarbox",document.activeElement===document.body&&o.current?.focus()},[]);let s=r=>{
let i=new Ve(new FormData(r));t({busy:!0}),Cn(i.text("user"),i.text("password")).catch(a=>t({error:a.message}))};return n("main",{class:"login",children:n("form",
{class:"card",onSubmit:r=>(r.preventDefault(),e.busy||s(r.currentTarget)),children:[n("img",{src:"console/icon.svg",alt:""}),n("h1",{children:"Log in to Pillarb\
ox"}),n("p",{children:location.host}),n("label",{class:"field",children:["User",n("input",{ref:o,name:"user",autocomplete:"username",autocapitalize:"off",required:!0})]}),
n("label",{class:"field",children:["Password",n("input",{name:"password",type:"password",autocomplete:"current-password",required:!0})]}),e.error&&n(I,{tone:"ba\
d",title:e.error}),n("button",{class:"button primary","aria-busy":e.busy,children:"Log in"})]})})}var cs=[[600,"10 min"],[3600,"1 hour"],[21600,"6 hours"],[86400,"1 day"]],us="queues?page=1&page_size=100&sort=oldest_message_age_ms&sort_reverse=true",ds={memory:[
"bad","Producers are held up, as memory is short"],disk:["bad","Producers are held up, as the disk is nearly full"],store_failed:["bad","Producers are held up, \
as the store has failed"],stalled:["bad","Nothing is confirmed, as the broker is stalled"],journal_set_aside:["bad","Confirmed messages may be missing"],no_active:[
"bad","Nobody serves clients"],one_copy:["warn","The cluster has no spare copy"],group_incomplete:["warn","The cluster is not whole"]};function Kn(){let[e,t]=A(
600),o=L("overview",2),{value:s,error:r,address:i}=Be(2),a=L(ae()?`pillarbox/history?seconds=${e}`:null,2).value,l=L(us),m=(l.value?.items??[]).filter(c=>c.messages_ready>
0),f=m.filter(ze),u=o.value&&`${o.value.cluster_name} \xB7 version ${o.value.product_version}`,p=Je(s),d={series:a,span:e};return n(R,{title:"Overview",about:u&&
u+(s?` \xB7 up ${oe(s.uptime_seconds)}`:""),actions:ae()&&n(pt,{label:"Span of the charts",options:cs,value:e,onChange:t}),children:[n(O,{from:o,children:({message_stats:c,
queue_totals:h,object_totals:$})=>n(b,{children:[i&&!r&&!o.error&&(p||l.value)&&n(ms,{status:s,stuck:f}),p&&(s?.from_copy?n(_t,{cluster:p}):n(bt,{cluster:p})),c&&
h&&$&&n(mt,{of:p?[["Ready",x(h.messages_ready)],["Queues",x($.queues)],["Exchanges",x($.exchanges)]]:[["Published",Ee(c.publish_details.rate),"/s"],["Delivered",
Ee(c.deliver_get_details.rate),"/s"],["Ready",x(h.messages_ready)],["Queues",x($.queues)],["Connections",x($.connections)],["Consumers",x($.consumers)]]})]})}),
ae()&&!p&&n("div",{class:"columns",children:[n(ee,{title:"Rates",...d,format:ce,lines:[["published","Published"],["delivered","Delivered"],["acknowledged","Ackn\
owledged"]]}),n(ee,{title:"Backlog",...d,format:Ee,lines:[["ready","Ready"],["unacknowledged","Unacknowledged"]]})]}),!p&&n(P,{title:"Waiting longest",actions:n(
"a",{href:"#/queues",children:"All queues"}),children:n(O,{from:l,children:()=>n(X,{columns:qt(!1),rows:[...new Set([...f,...m])].slice(0,5),empty:n(S,{icon:"go\
od",title:"No message is waiting"})})})}),ae()&&n("div",{class:"columns three",children:[n(ee,{title:"Latency",note:"time in a queue",...d,format:oe,lines:[["wa\
it_median","Median"],["wait_99","99th percentile"]]}),n(ee,{title:"Memory",note:s&&`limit ${U(s.memory.limit_bytes)}`,...d,format:U,lines:[["memory","Messages"],
["resident","Process"]]}),n(ee,{title:"Disk",note:s&&`${U(s.store.disk_free_bytes)} free`,...d,format:U,lines:[["disk_used","Used"]]})]})]})}function ms({status:e,
stuck:t}){if(e?.alarms.length)return n(b,{children:e.alarms.map(({kind:r,detail:i})=>{let[a,l]=ds[r]??["warn",`${Z(r)} alarm`];return n(I,{tone:a,title:`${l}:`,
children:[i,"."]})})});let o=e?.cluster&&Ut(e.cluster);if(o)return n(I,{tone:"warn",title:o,children:n("a",{href:"#/cluster",children:"See the cluster"})});if(Je(
e))return n(I,{tone:"good",title:"Healthy.",children:"No alarms, and every member is in step."});if(e&&!e.serving)return n(I,{tone:"warn",title:"Not serving cli\
ents.",children:"The broker is starting or stopping."});if(t.length>0){let r=t.slice(0,3).map(i=>i.name).join(", ")+(t.length>3?"\u2026":"");return n(I,{tone:"w\
arn",title:`${Q(t.length,"queue")} ${t.length>1?"are":"is"} stuck.`,children:["Consumers are finishing nothing in ",r,"."]})}let s=e?.links.filter(r=>r.state===
"down").length;return s?n(I,{tone:"warn",title:`${Q(s,"link")} down.`,children:n("a",{href:"#/links",children:"See why"})}):n(I,{tone:"good",title:"Healthy.",children:e?
"No alarms, and no queue is stuck.":"None of your queues is stuck."})}function Yn(){let e=Y(),t=ct("administrator","policymaker"),o=r=>t&&n(b,{children:[n(v,{kind:"quiet",onClick:()=>Zn([r.vhost],r),children:"Edit"}),n(v,{kind:"qu\
iet",onClick:()=>ps(r),children:"Delete"})]}),s=[{title:"Policy",sort:"name",cell:r=>n("span",{class:"name",children:r.name})},...We(e.length>1),{title:"Pattern",
cell:r=>n("code",{children:r.pattern})},{title:"Applies to",kind:"extra",cell:r=>r["apply-to"]},{title:"Definition",kind:"extra",cell:r=>n(re,{of:r.definition})},
{title:"Priority",sort:"priority",kind:"number extra",cell:r=>`${r.priority}`},{title:"Actions",kind:"buttons",cell:o}];return n(R,{title:"Policies",about:"Sett\
ings that reach queues and exchanges by name. The match with the highest priority applies.",actions:t&&n(v,{kind:"primary",disabled:!e.length,onClick:()=>Zn(e),
children:"New policy"}),children:n(P,{children:n(j,{address:"policies",search:"policies",vhosts:e,columns:s,empty:n(S,{icon:"policies",title:"No policies yet",children:"\
One can give many queues a length limit or a dead-letter exchange."})})})})}function Zn(e,t){E({title:t?`Edit ${t.name}`:"New policy",text:"It applies at once. \
A limit on length or age discards the messages that are over it.",action:"Save",fields:[...t?[]:[{name:"name",label:"Name"}],fe(e),{name:"pattern",label:"Patter\
n",value:t?.pattern,hint:"A regular expression, such as ^orders\\."},{name:"apply-to",label:"Applies to",value:t?.["apply-to"],options:["queues","exchanges","al\
l","classic_queues","quorum_queues"]},{name:"priority",label:"Priority",kind:"number",value:`${t?.priority??0}`},le("definition","Definition",'Such as {"max-len\
gth": 10000, "dead-letter-exchange": "dead"}',t?.definition)],async submit({text:o,json:s}){let r={pattern:o("pattern"),"apply-to":o("apply-to"),priority:o("pri\
ority"),definition:s("definition")},i=C`policies/${o("vhost")}/${t?.name??o("name")}`;return await(t?N("PUT",i,r):xe("policy",o("name"),i,r)),"Saved the policy"}})}
function ps({vhost:e,name:t}){E({title:`Delete policy ${t}?`,text:"What it matches goes back to its own arguments, or to the next policy.",action:"Delete",destroys:!0,
submit:()=>N("DELETE",C`policies/${e}/${t}`).then(()=>`Deleted policy ${t}`)})}var hs=25;function Re(e){let t=e.properties.headers?.["x-death"];return Array.isArray(t)&&t[0]instanceof Object?t[0]:void 0}function to({queue:e}){let t=C`pillarbox/queues/${e.
vhost}/${e.name}`,[o,s]=A([]),[r,i]=A(0),[a,l]=A([]),[m,f]=A(),u=`${t}/messages?count=${hs}&after=${o.at(-1)?.id??""}&round=${r}`,p=L(u,0),d=me(o),c=p.value&&p.
address!==u?d.current:d.current=o,h=p.value??[],$=c.at(-1)?.number??0,y=h.find(_=>_.id===m)??h[0],k=h.filter(_=>a.includes(_.id)),T=k.map(_=>_.id);te(()=>l([]),
[o]);let g=(_,B,q)=>Xn(B,V=>N("POST",`${t}/${_}`,{ids:T,to:q,allow_transient:V})),w=Q(T.length,"message"),W="Each goes to the back of the queue in which it last\
 died.",ie=n(b,{children:[n(v,{disabled:!k.length||!k.every(Re),onClick:()=>E({title:`Replay ${w}?`,text:W,action:"Replay",submit:()=>g("replay","Replayed")}),children:"\
Replay"}),n(v,{disabled:!k.length,onClick:()=>E({title:`Move ${w}`,fields:[{name:"to",label:"To queue"}],action:"Move",submit:({text:_})=>g("move","Moved",_("to"))}),
children:"Move"}),n(v,{kind:"danger",disabled:!k.length,onClick:()=>E({title:`Delete ${w}?`,text:"This cannot be undone.",action:"Delete",destroys:!0,submit:()=>g(
"delete","Deleted")}),children:"Delete"}),h.some(Re)&&n(v,{kind:"primary",onClick:()=>E({title:"Replay all dead letters?",text:`${e.name} holds ${Q(e.messages_ready,
"message")}. ${W}`,action:"Replay",submit:()=>Xn("Replayed",_=>_s(t,e.messages_ready,_))}),children:"Replay all"})]});return n(P,{children:[n("div",{class:"tool\
bar",children:[n("label",{class:"check",children:[n("input",{type:"checkbox","aria-label":"Choose all on this page",checked:k.length>0&&k.length===h.length,onChange:_=>l(
_.currentTarget.checked?h.map(B=>B.id):[])}),k.length?`${k.length} chosen`:`${x(e.messages_ready)} ready`]}),n(v,{kind:"quiet",onClick:()=>i(r+1),children:"Refr\
esh"}),n("div",{class:"actions",children:ie})]}),n(O,{from:p,children:()=>y?n("div",{class:"browser",children:[n("ol",{"aria-label":"Messages",children:h.map((_,B)=>{
let q=$+B+1,V=G=>l(G?[...T,_.id]:T.filter(H=>H!==_.id));return n("li",{class:_===y?"open":"",children:[n("input",{type:"checkbox","aria-label":`Choose message ${q}`,
checked:T.includes(_.id),onChange:G=>V(G.currentTarget.checked)}),n("button",{type:"button","aria-pressed":_===y,onClick:()=>f(_.id),children:[n("span",{children:[
n("span",{class:"faint",children:q})," ",n("b",{children:_.routing_key||"(no key)"}),_.redelivered&&n(M,{tone:"warn",children:"Redelivered"}),Re(_)&&n(M,{tone:"\
bad",children:ne(Re(_)?.reason)}),n("small",{children:oe(_.age_ms/1e3)})]}),n("samp",{children:_.payload_encoding==="string"?_.payload.slice(0,120)||"(empty)":`${U(
_.payload_bytes)} of binary`})]})]},_.id)})}),n(fs,{message:y,save:()=>gs(t,y,h[h.indexOf(y)-1]?.id??c.at(-1)?.id)},y.id)]}):n(S,{title:c.length?"No more messag\
es":"No message is waiting",children:"Those that a consumer holds show here once it returns them."})}),n("footer",{class:"toolbar",children:[n("span",{class:"fa\
int",children:"Browsing consumes nothing, and keeps the order."}),n(v,{disabled:!c.length,onClick:()=>s(c.slice(0,-1)),children:"Previous"}),n(v,{disabled:!y||$+
h.length>=e.messages_ready,onClick:()=>s([...c,{id:h.at(-1).id,number:$+h.length}]),children:"Next"})]})]})}function no({payload:e,payload_encoding:t}){return t===
"string"?new TextEncoder().encode(e):Uint8Array.from(atob(e),o=>o.charCodeAt(0))}function fs({message:e,save:t}){let o=no(e),s=e.payload_encoding==="string"?vn(
e.payload):null,[r,i]=A(s?"json":e.payload_encoding==="string"?"text":"hex"),{headers:a={},...l}=e.properties,m=u=>Object.entries(u).map(([p,d])=>[p,ne(d)]),f=Re(
e);return n("article",{"aria-label":"Message",children:[n("div",{class:"actions",children:[n(pt,{label:"Show the body as",options:[["text","Text"],["json","JSON"],
["hex","Hex"]],value:r,onChange:i}),n("span",{class:"faint",children:[o.length<e.payload_bytes&&`first ${U(o.length)} of `,U(e.payload_bytes)]}),n(v,{kind:"quie\
t",onClick:t,children:"Download"})]}),n("pre",{class:r,tabIndex:0,"aria-label":"Body",children:r==="hex"?yn(o):r==="text"?new TextDecoder().decode(o):s??n("span",
{class:"faint",children:"This is not valid JSON."})}),n("h3",{children:"Delivery"}),n(se,{of:[["exchange",be(e.exchange)],["routing key",e.routing_key],...f?m({
"died in":`${ne(f.queue)} (${ne(f.reason)}, ${ne(f.count)}\xD7)`}):[],...m(l)]}),Object.keys(a).length>0&&n(b,{children:[n("h3",{children:"Headers"}),n(se,{of:m(
a)})]})]})}async function gs(e,t,o=""){let s=await ge(`${e}/messages?count=1&after=${o}&truncate=${t.payload_bytes}`).catch(()=>[]);s[0]?.id===t.id?Me("message.\
bin",no(s[0])):Ce("The queue has changed: refresh, and try again")}async function Xn(e,t){let o=await t(!1);return o.need_consent?.length?(E({title:`Put ${Q(o.need_consent.
length,"persistent message")} in a queue that is not durable?`,text:"They would be lost when the broker restarts or fails over.",action:"Go ahead",destroys:!0,submit:async()=>{
let s=await t(!0);return eo(e,{...s,done:o.done+s.done,gone:Math.max(0,s.gone-o.done)})}}),`${e} ${Q(o.done,"message")}; ${x(o.problems.length)} stayed`):eo(e,o)}
function eo(e,t){let o=`${e} ${Q(t.done,"message")}${t.gone?`; ${x(t.gone)} had already left the queue`:""}`;if(t.problems.length)throw new Error(`${o}. ${x(t.problems.
length)} stayed: ${t.problems[0]}`);return o}async function _s(e,t,o){let s={done:0,gone:0,problems:[]};for(let[r,i]=[0,""];r<t;){let a=await ge(`${e}/messages?\
count=${Math.min(100,t-r)}&truncate=0&after=${i}`);if(a.length===0)break;let l=await ge(`${e}/replay`,{ids:a.filter(Re).map(m=>m.id),allow_transient:o});[s.done,
s.gone,r,i]=[s.done+l.done,s.gone+l.gone,r+a.length,a.at(-1).id],s.problems.push(...l.problems),s.need_consent=[...s.need_consent??[],...l.need_consent??[]]}return Rt(),
s}var bs=[["","Summary"],["messages","Messages"],["bindings","Bindings"]];function oo({vhost:e,name:t,tab:o=""}){let s=C`queues/${e}/${t}`,r=L(s,2),i=r.value,a=i&&
n(b,{children:[n(Ot,{queue:i}),n(_e,{of:{[`vhost ${e}`]:!0,durable:i.durable,exclusive:i.exclusive,"auto-delete":i.auto_delete}})]});return n(R,{title:t,parent:"\
Queues",about:a,actions:i&&n(b,{children:[n(v,{onClick:()=>Ft(e,"",t),children:"Publish"}),n(v,{kind:"danger",onClick:()=>ks(i),children:"Purge"}),n(v,{kind:"da\
nger",onClick:()=>xs(i),children:"Delete queue"})]}),children:n(O,{from:r,children:m=>n(b,{children:[ze(m)&&n(ys,{queue:m}),n("nav",{class:"tabs","aria-label":"\
Queue",children:bs.map(([f,u])=>n("a",{href:`#/${s}/${f}`,"aria-current":f===o?"page":void 0,children:u}))}),o==="messages"?n(to,{queue:m}):o==="bindings"?n(Ge,
{title:"Bindings",vhost:e,address:`${s}/bindings`,queue:t}):n(vs,{queue:m,address:s})]})})})}function ys({queue:e}){let t=e.message_stats.redeliver_details.rate;
return t>0?n(I,{tone:"warn",title:"Messages keep coming back.",children:["Consumers take ",ce(t)," and return them all. The first in the queue is the likely cau\
se."]}):n(I,{tone:"warn",title:"Consumers have stopped acknowledging.",children:["They hold ",Q(e.messages_unacknowledged,"message"),". Close their connections \
to bring those back to the front."]})}function vs({queue:e,address:t}){let o=L(`pillarbox/history/${t}`).value,s=e.oldest_message_age_ms,r=Object.entries(e.discarded).
filter(([,i])=>i>0);return n(b,{children:[n(mt,{of:[["Ready",x(e.messages_ready)],["Unacknowledged",x(e.messages_unacknowledged)],["Oldest message",s===null?"\u2014":
oe(s/1e3)],["Size",U(e.message_bytes_ready)],["Consumers",x(e.consumers)],["Dead-lettered",x(e.dead_lettered)]]}),n("div",{class:"columns",children:[n(ee,{title:"\
Rates",series:o,span:1800,format:ce,lines:[["published","In"],["delivered","Delivered"],["acknowledged","Acknowledged"]]}),n(ee,{title:"Backlog",series:o,span:1800,
format:Ee,lines:[["ready","Ready"],["unacknowledged","Unacknowledged"]]})]}),n(P,{title:"Consumers",children:n(X,{columns:It,rows:e.consumer_details?.slice(0,100)??
[],empty:n(S,{icon:"consumers",title:"Nobody is consuming"})})}),n(P,{title:"Settings",children:n(se,{of:[["Type",e.type],["Arguments",n(re,{of:e.arguments})],[
"Policy",e.policy&&n(b,{children:[e.policy," ",n(re,{of:e.effective_policy_definition??{}})]})],["Memory",U(e.memory)],["Discarded",r.map(([i,a])=>`${Z(i)}: ${x(
a)}`).join(" \xB7 ")||null]]})})]})}function ks({vhost:e,name:t,messages_ready:o}){E({title:`Purge ${t}?`,text:`This discards every ready message, of which ther\
e are ${x(o)} now. It cannot be undone.`,action:"Purge",destroys:!0,submit:()=>N("DELETE",C`queues/${e}/${t}/contents`).then(()=>`Purged ${t}`)})}function xs({vhost:e,
name:t,messages:o}){E({title:`Delete ${t}?`,text:`The queue goes with its ${Q(o,"message")} and its bindings, and its consumers are cancelled. It cannot be undo\
ne.`,action:"Delete",destroys:!0,async submit(){return await N("DELETE",C`queues/${e}/${t}`),location.hash="#/queues",`Deleted queue ${t}`}})}var[vt,De]=[176,44],[ws,Qt,yt]=[416,58,24];function so(e){let t=new Map,o=(p,d)=>{let c=`${d} ${p}`;return t.get(c)??t.set(c,{name:p,isQueue:d,x:0,y:0}).get(c)},
s=[];for(let p of e.toSorted((d,c)=>d.from.localeCompare(c.from)||d.to.localeCompare(c.to))){let[d,c]=[o(p.from,!1),o(p.to,p.toQueue)];s.some(h=>h.from===d&&h.to===
c)||s.push({from:d,to:c,labels:[]}),p.label&&s.find(h=>h.from===d&&h.to===c)?.labels.push(p.label)}let r=[...t.values()],i=new Set,a=yt,l=(p,d)=>{let c=s.filter(
h=>h.from===p&&h.to!==p&&!i.has(h.to)).map(h=>h.to);[p,...c].forEach(h=>i.add(h)),c.forEach(h=>l(h,d+1)),p.x=yt+d*ws,p.y=c.length?(c[0].y+c.at(-1).y)/2:(a+=Qt)-
Qt},m=r.filter(p=>!s.some(d=>d.to===p)),f=p=>kt([p],s,"from","to").size,u=m.map(p=>({root:p,size:f(p)})).sort((p,d)=>d.size-p.size);for(let p of[...u.map(({root:d})=>d),
...r.filter(d=>!d.isQueue)])i.has(p)||(l(p,0),a+=yt);return r.sort((p,d)=>p.y-d.y||p.x-d.x),{nodes:r,edges:s,width:Math.max(...r.map(({x:p})=>p))+vt+yt,height:a-
(Qt-De)}}function kt(e,t,o,s){let r=new Set(e);for(let i of r)t.forEach(a=>a[o]===i&&r.add(a[s]));return r}var io=500,jt=`page=1&page_size=${io}`;function ao({firstVhost:e,firstExchange:t}){let o=Y(),[s,r]=A(e),i=s??o[0],a=o.map(l=>[l,l]);return n(R,{title:"Routing",
about:"Type a key to see which queues a message would reach. Nothing is sent.",actions:o.length>1&&n(Qe,{label:"Vhost",options:a,value:i??"",onChange:r}),children:i!==
void 0&&n(Cs,{vhost:i,first:i===e?t:void 0},i)})}function Cs({vhost:e,first:t}){let o=L(C`exchanges/${e}?`+`${jt}&sort=bindings&sort_reverse=true`,10).value?.items??
[],[s,r]=A(t),[i,a]=A(),[l,m]=A(""),f=s??o[0]?.name,u=L(C`bindings/${e}?`+`${jt}&declared=true`,10),p=f===""||(u.value?.total_count??0)>io,d=L(p&&f!==void 0?`${Ne(
e,f)}/bindings/source?${jt}`:null,10),{reached:c,problem:h}=$s(e,f,Ue(i),Ue(l)),$=o.map(y=>[y.name,be(y.name)]).sort();return n(P,{children:[n("div",{class:"too\
lbar",children:[n(Qe,{label:"Exchange",options:$,value:f??"",onChange:r}),n("input",{type:"search",class:"grow","aria-label":"Routing key",placeholder:"Routing \
key, such as orders.eu.created",spellcheck:!1,autocapitalize:"off",value:i??"",onInput:y=>a(y.currentTarget.value)}),n("input",{type:"text",class:"grow","aria-l\
abel":"Headers",placeholder:'Headers, such as {"region": "eu"}',spellcheck:!1,value:l,onInput:y=>m(y.currentTarget.value)})]}),n("p",{class:"verdict","aria-live":"\
polite",children:[h??(c?c.length?`Reaches ${Q(c.length,"queue")}:`:"Reaches no queue.":"Choose an exchange, and type a key."),c?.slice(0,30).map(y=>n(b,{children:[
" ",n(we,{vhost:e,name:y})]}))]}),n(O,{from:p?d:u,children:({items:y,total_count:k})=>y.length===0?n(S,{icon:"routing",title:"No bindings yet",children:"Bind a \
queue to an exchange, and it shows here."}):n(b,{children:[n(Ts,{vhost:e,bindings:y,exchanges:o,source:f,reached:c,pick:r}),p&&n("footer",{class:"toolbar faint",
children:["This exchange alone: ",x(y.length)," of its ",Q(k,"binding"),"."]})]})})]})}function $s(e,t,o,s){let[r,i]=[];try{r=At(s,"headers")}catch(u){i=u.message}
let l=r&&t!==void 0&&(o!==void 0||s!=="")?C`pillarbox/route/${e}/${t||"amq.default"}`:null,{value:m,error:f}=L(l,10,{routing_key:o??"",headers:r});return{reached:m?.
queues,problem:i??f?.message}}var ro=(e,t)=>e.length>t?`${e.slice(0,t-1)}\u2026`:e;function Ts({vhost:e,bindings:t,exchanges:o,source:s,reached:r,pick:i}){let a=({
routing_key:g,arguments:w})=>[g,...Object.entries(w).map(([W,ie])=>`${W}=${ne(ie)}`)].filter(Boolean).join(" "),l=o.filter(g=>typeof g.arguments["alternate-exch\
ange"]=="string"),{nodes:m,edges:f,width:u,height:p}=so([...t.map(g=>({from:g.source,to:g.destination,toQueue:g.destination_type==="queue",label:a(g)})),...l.map(
g=>({from:g.name,to:ne(g.arguments["alternate-exchange"]),toQueue:!1,label:"otherwise"}))]),d=m.filter(g=>g.isQueue&&r?.includes(g.name)),c=kt(m.filter(g=>!g.isQueue&&
g.name===s),f,"from","to"),h=kt(d,f,"to","from"),$=g=>d.includes(g)||c.has(g)&&h.has(g),y=g=>g?"lit":r?"dim":"",k=({from:g,to:w,labels:W})=>{let[ie,_,B,q]=[g.x+
vt,g.y+De/2,w.x,w.y+De/2],V=ie+56,G=f.filter(H=>H.to===w&&H.labels.length).findIndex(H=>H.from===g);return n("g",{class:`edge ${y($(g)&&$(w))}`,children:[n("tit\
le",{children:W.join(`
`)}),n("path",{d:`M${ie} ${_}C${V} ${_} ${V-20} ${q} ${V+36} ${q}H${B}m-6 -4l6 4-6 4`}),G<2&&n("text",{x:B-14,y:q+(G>0?16:-7),"text-anchor":"end",children:ro(W.
join(", "),20)})]})},T=g=>n("a",{class:`node ${y($(g))} ${!g.isQueue&&g.name===s?"source":""}`,href:g.isQueue?C`#/queues/${e}/${g.name}`:"#/routing",onClick:w=>g.
isQueue||(w.preventDefault(),i(g.name)),children:[n("title",{children:be(g.name)}),n("rect",{x:g.x,y:g.y,width:vt,height:De,rx:g.isQueue?6:De/2}),n("text",{x:g.
x+18,y:g.y+19,children:ro(be(g.name),20)}),n("text",{x:g.x+18,y:g.y+34,class:"kind",children:g.isQueue?"queue":`${o.find(w=>w.name===g.name)?.type??""} exchange`})]});
return n("div",{class:"scroll graph",children:n("svg",{width:u,height:p,role:"group","aria-label":"Exchanges, bindings and queues",children:[f.toSorted((g,w)=>+$(
g.to)-+$(w.to)).map(k),m.map(T)]})})}var Ss=[{title:"Address",cell:e=>n("code",{children:e.address})},{title:"Role",cell:e=>e.role},{title:"Transport",cell:e=>e.tls?n(M,{tone:"good",children:"TLS"}):
n(M,{tone:"warn",children:e.sctp?"SCTP, unencrypted":"Unencrypted"})},{title:"Connections",kind:"number extra",cell:e=>x(e.connections)},{title:"Refused",kind:"\
number extra",cell:e=>x(e.refused)}];function lo(){let e=L("pillarbox/status"),t=L("pillarbox/system",60),o=t.value&&ue()&&n(b,{children:[n(v,{onClick:Ps,children:"\
Roll back"}),n(v,{kind:"primary",onClick:Es,children:"Install an update"})]});return n(R,{title:"System",about:e.value&&`Pillarbox ${e.value.version} \xB7 up ${oe(
e.value.uptime_seconds)}`,actions:ue()&&n(b,{children:[n(v,{onClick:Ns,children:"Export definitions"}),n(v,{onClick:Ms,children:"Import definitions"})]}),children:[
t.value?.status.notices.map(s=>n(I,{tone:"warn",title:s})),n(P,{title:"Appliance",actions:o,children:t.error?.word==="no_appliance"?n(S,{icon:"system",title:"Th\
is is not an appliance",children:"Update it the way that it was installed, such as with the package manager."}):n(O,{from:t,children:({status:s})=>n(se,{of:[["N\
ame",s.hostname],["Version",n(b,{children:[s.version," ",s.on_trial&&n(M,{tone:"warn",children:"On trial"})]})],["System",`Slot ${s.slot}, root ${s.root_hash.slice(
0,12)}`],["Addresses",Object.entries(s.addresses).map(([r,i])=>`${r}: ${i.join(" ")}`).join(" \xB7 ")],["SSH key",s.ssh_fingerprint]]})})}),n(P,{title:"Client p\
orts",children:n(O,{from:e,children:({listeners:s})=>n(X,{columns:Ss,rows:s,empty:n(S,{title:"No ports are open"})})})})]})}var co=e=>e.notes.join(" ");function Es(){
E({title:"Install an update",text:"The signature is checked, the idle slot is written, and the appliance reboots, which cuts off every client. If the new versio\
n does not come up healthy, this one comes back.",action:"Install and reboot",destroys:!0,fields:[{name:"bundle",label:"A pillarbox.update file",kind:"file"}],submit:({
file:e})=>N("POST","pillarbox/system/update",e("bundle")).then(co)})}function Ps(){E({title:"Roll back?",text:"The appliance reboots into the version before the\
 last update, which cuts off every client.",action:"Roll back and reboot",destroys:!0,submit:()=>N("POST","pillarbox/system/rollback").then(co)})}function Ns(){
xn("definitions").then(e=>Me("definitions.json",e),e=>Ce(e.message))}function Ms(){E({title:"Import definitions",text:"The file applies whole or not at all. It \
replaces the users, permissions and policies that it names.",action:"Import",fields:[{name:"file",label:"An export of Pillarbox or RabbitMQ",kind:"file"}],submit:({
file:e})=>N("POST","definitions",e("file")).then(()=>"Imported the definitions")})}var mo="With commas: administrator, monitoring, policymaker or management. Applications need none.",po=e=>e.tags.length?n(_e,{of:Object.fromEntries(e.tags.map(t=>[
t,!0]))}):n(F,{});function ho(){let e=L("permissions").value??[],t=r=>e.filter(i=>i.user===r.name).map(i=>i.vhost).join(", ");return n(R,{title:"Users",actions:n(
v,{kind:"primary",onClick:()=>E({title:"New user",action:"Create user",fields:[{name:"name",label:"Name"},{name:"password",label:"Password",kind:"password",optional:!0,
hint:"With none, the user logs in by certificate only."},{name:"tags",label:"Tags",optional:!0,hint:mo}],async submit({text:r}){let i=C`users/${r("name")}`;return await xe(
"user",r("name"),i,{password:r("password"),tags:r("tags")}),location.hash=`#/${i}`,`Created user ${r("name")}`}}),children:"New user"}),children:n(P,{children:n(
j,{address:"users",search:"users",columns:[{title:"User",sort:"name",cell:({name:r})=>n("a",{class:"name",href:C`#/users/${r}`,children:r})},{title:"Tags",cell:po},
{title:"Vhosts",kind:"extra",cell:r=>t(r)||n(F,{})},{title:"Logs in with",kind:"extra",cell:r=>r.has_password?"Password or certificate":"Certificate only"}],empty:n(
S,{title:"No users"})})})})}function fo({name:e}){let t=C`users/${e}`,o=L(t),s=l=>E({title:`Edit ${e}`,action:"Save",fields:[{name:"tags",label:"Tags",optional:!0,
hint:mo,value:l.tags.join(", ")},{name:"password",label:"New password",kind:"password",optional:!0,hint:"Leave it empty to keep the old one."}],submit:({text:m})=>N(
"PUT",t,{tags:m("tags"),password:m("password")||void 0}).then(()=>`Saved ${e}`)}),r=()=>E({title:`Delete ${e}?`,text:`The user's connections are closed at once,\
 and their certificates stop working.${e===lt()?.user?" This is you: you will be logged out.":""}`,action:"Delete",destroys:!0,async submit(){return await N("DE\
LETE",t),location.hash="#/users",`Deleted user ${e}`}}),i=o.value,a=i&&n(b,{children:[n(v,{onClick:()=>s(i),children:"Edit"}),n(v,{kind:"danger",onClick:r,children:"\
Delete user"})]});return n(R,{title:e,parent:"Users",about:i?.tags.length?po(i):null,actions:a,children:n(O,{from:o,children:()=>n(b,{children:[n(uo,{user:e,isTopic:!1}),
n(uo,{user:e,isTopic:!0})]})})})}function uo({user:e,isTopic:t}){let o=Y(),[s,r]=t?["topic-permissions","topic permission"]:["permissions","permission"],i=[t?"e\
xchange":"configure","write","read"],a=C`users/${e}/${s}`,l=p=>E({title:p?`Edit this ${r}`:`Add a ${r}`,text:`Patterns are regular expressions for ${t?"routing \
keys":"the names of queues and exchanges"}. An empty one allows nothing.`,action:"Save",fields:[fe(p?[p.vhost]:o),...i.map(d=>({name:d,label:Z(d),optional:d!=="\
exchange",value:p?.[d]??(d==="exchange"?"amq.topic":".*")}))],async submit({text:d}){let c=h=>h.vhost===d("vhost")&&(!t||h.exchange===d("exchange"));if(!(p&&c(p))&&
(await ge(a)).some(c))throw new Error(`A ${r} for ${t?`${d("exchange")} in `:""}vhost ${d("vhost")} exists already: edit that one`);return await N("PUT",C`${s}/${d(
"vhost")}/${e}`,Object.fromEntries(i.map(h=>[h,d(h)]))),`Saved the ${r}`}}),m=({vhost:p,exchange:d})=>E({title:`Remove this ${r}?`,text:t?`${e} may then use any\
 key on ${d}.`:`${e} is cut off from vhost ${p} at once.`,action:"Remove",destroys:!0,submit:()=>N("DELETE",C`${s}/${p}/${e}`+(t?C`/${d}`:"")).then(()=>`Removed\
 the ${r}`)}),f=[{title:"Vhost",cell:p=>p.vhost},...i.map(p=>({title:Z(p),cell:d=>d[p]?n("code",{children:d[p]}):n(F,{})})),{title:"Actions",kind:"buttons",cell:p=>n(
b,{children:[n(v,{kind:"quiet",onClick:()=>l(p),children:"Edit"}),n(v,{kind:"quiet",onClick:()=>m(p),children:"Remove"})]})}],u=t?"Any routing key is allowed":"\
This user cannot connect to any vhost yet";return n(P,{title:Z(`${r}s`),actions:n(v,{disabled:!o.length,onClick:()=>l(),children:["Add ",r]}),children:n(j,{address:a,
columns:f,empty:n(S,{icon:"certificates",title:u})})})}var Bs=[{title:"Vhost",sort:"name",cell:e=>n("span",{class:"name",children:e.name})},{title:"Description",kind:"extra",cell:e=>e.description||n(F,{})},{title:"M\
essages",sort:"messages",kind:"number",cell:e=>e.message_stats&&x(e.messages)},{title:"In",kind:"number extra",cell:e=>e.message_stats&&de(e.message_stats.publish_details)},
{title:"Out",kind:"number extra",cell:e=>e.message_stats&&de(e.message_stats.deliver_get_details)},{title:"Actions",kind:"buttons",cell:e=>n(v,{kind:"quiet",onClick:()=>Rs(
e),children:"Delete"})}];function go(){return n(R,{title:"Vhosts",about:"Each has its own queues, exchanges and permissions.",actions:n(v,{kind:"primary",onClick:Ls,
children:"New vhost"}),children:n(P,{children:n(j,{address:"vhosts",search:"vhosts",columns:Bs,empty:n(S,{icon:"vhosts",title:"No vhosts"})})})})}function Ls(){
E({title:"New vhost",action:"Create vhost",fields:[{name:"name",label:"Name"},{name:"description",label:"Description",optional:!0}],async submit({text:e}){return await xe(
"vhost",e("name"),C`vhosts/${e("name")}`,{description:e("description")}),`Created vhost ${e("name")}`}})}function Rs({name:e,messages:t}){E({title:`Delete vhost\
 ${e}?`,text:`All its queues, exchanges and policies go, with ${Q(t,"message")}. It cannot be undone.`,fields:[{name:"name",label:"Type its name to go ahead"}],
action:"Delete",destroys:!0,async submit({text:o}){if(o("name")!==e)throw new Error("That is not its name");return await N("DELETE",C`vhosts/${e}`),`Deleted vho\
st ${e}`}})}var _o=[{name:"overview",title:"Overview",onStandby:!0,page:()=>n(Kn,{})},{name:"queues",title:"Queues",heading:"Messaging",page:(e,t,o)=>t?n(oo,{vhost:e,name:t,
tab:o}):n(Rn,{})},{name:"exchanges",title:"Exchanges",page:(e,t)=>t?n(jn,{vhost:e,name:t}):n(Qn,{})},{name:"routing",title:"Routing",page:(e,t)=>n(ao,{firstVhost:e,
firstExchange:t})},{name:"connections",title:"Connections",page:e=>e?n(In,{name:e}):n(On,{})},{name:"consumers",title:"Consumers",page:()=>n(qn,{})},{name:"poli\
cies",title:"Policies",heading:"Administration",page:()=>n(Yn,{})},{name:"users",title:"Users",allowed:ue,page:e=>e?n(fo,{name:e}):n(ho,{})},{name:"vhosts",title:"\
Vhosts",allowed:ue,page:()=>n(go,{})},{name:"certificates",title:"Certificates",allowed:ue,page:()=>n(Pn,{})},{name:"links",title:"Links",allowed:ae,page:()=>n(
Gn,{})},{name:"cluster",title:"Cluster",allowed:ae,onStandby:!0,page:()=>n(Vn,{})},{name:"system",title:"System",allowed:ae,onStandby:!0,page:()=>n(lo,{})}];function Ds(){
try{return(location.hash.slice(2)||"overview").split("/").map(decodeURIComponent)}catch{return[]}}function As(){let e=document.documentElement.dataset,t=e.theme?
e.theme==="dark":matchMedia("(prefers-color-scheme: dark)").matches;localStorage.setItem("theme",e.theme=t?"light":"dark")}function Os({user:e}){dt(window,"hash\
change");let[t,...o]=Ds(),s=JSON.stringify([t,...o.slice(0,2)]),[r,i]=A(!1),a=me(null),{value:l,error:m}=Be(),f=Je(l);ve(()=>{i(!1),a.current?.focus({preventScroll:!0}),
scrollTo(0,0)},[s]);let u=_o.find(d=>d.name===t),p=!!(f&&l?.from_copy&&u&&!u.onStandby);return n(b,{children:[n("aside",{class:r?"open":"",children:[n("header",
{children:[n("a",{class:"brand",href:"#/overview",children:[n("img",{src:"console/icon.svg",alt:""}),"Pillarbox"]}),n("button",{type:"button",class:"bare menu",
"aria-label":"Menu","aria-expanded":r,onClick:()=>i(!r),children:n(pe,{name:"menu"})})]}),n("nav",{"aria-label":"Sections",children:_o.filter(d=>d.allowed?.()??
!0).map(d=>n(b,{children:[d.heading&&n("p",{children:d.heading}),n("a",{href:`#/${d.name}`,"aria-current":d===u?"page":void 0,onClick:()=>i(!1),children:[n(pe,{
name:d.name}),d.title]})]}))}),n("footer",{children:[n("span",{children:e}),n("button",{type:"button",class:"bare","aria-label":"Switch theme",title:"Switch the\
me",onClick:As,children:n(pe,{name:"theme"})}),n("button",{type:"button",class:"bare","aria-label":"Log out",title:"Log out",onClick:()=>$n().catch(d=>Ce(d.message)),
children:n(pe,{name:"leave"})})]})]}),n("main",{ref:a,tabIndex:-1,children:[m&&n(I,{tone:"bad",title:`${m.message}.`,children:"What you see may be out of date. \
Trying again\u2026"}),f&&p&&n(_t,{cluster:f}),u?f&&!p&&!u.onStandby?n(R,{title:u.title,children:n(bt,{cluster:f})}):n(He.Provider,{value:p,children:u.page(...o)}):
n(S,{icon:"search",title:"There is no such page"})]},s),n(Sn,{})]})}function qs(){let e=lt();on(e?n(Os,{user:e.user}):n(Jn,{}),document.body)}addEventListener("\
keydown",e=>{e.key!=="/"||e.target.closest("input, textarea, select, dialog")||(e.preventDefault(),document.querySelector("input[type=search]")?.focus())});document.
documentElement.dataset.theme=localStorage.getItem("theme")??"";Pe.addEventListener("session",qs);wn();
